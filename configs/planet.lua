-- A round planet, centred on the origin, with its poles on the y axis.

local RADIUS = 900
local altitude = sqrt(x * x + y * y + z * z) - RADIUS

-- A globe has no flat map, so all of its noise is 3D. `land` is positive on the continents.
local land = noise3{ wavelength = 800, octaves = 5, gain = 0.52 } - 0.03
local ridges = 0.5 + 0.5 * noise3{ wavelength = 380, octaves = 4, ridged = true, seed = 1 }
local climate = noise3{ wavelength = 420, octaves = 3, seed = 2 }

-- The seas are level, and the mountains rise only far from them.
local plains = curve(land, { { 0, 0 }, { 0.03, 4 }, { 0.5, 14 } })
local mountains = 85 * smoothstep(0.04, 0.45, land) * ridges ^ 4
local solid = altitude - plains - mountains

-- This is 0 at the equator and 1 at the poles.
local cold = abs(y) / RADIUS + 0.18 * climate

return {
  solid = solid,
  materials = {
    { "magma", below(altitude, -500) },
    { "rock", above(depth, 4) },
    { "ice", any(above(cold, 0.82), above(altitude + 20 * cold, 62)) },
    { "ocean", below(land, -0.14) },
    { "sea", below(land, -0.05) },
    { "shallows", below(land, 0) },
    { "rock", above(altitude, 32) },
    { "tundra", above(cold, 0.72) },
    { "desert", any(below(land, 0.018), below(cold, 0.17)) },
    { "forest", above(land + 0.3 * climate, 0.12) },
    "meadow",
  },
}
