-- A round planet, centred on the origin, with its poles on the y axis.

local RADIUS = 900
local altitude = sqrt(x * x + y * y + z * z) - RADIUS

-- A globe has no flat map, so all of its noise is 3D. `land` is positive on the continents.
local land = noise3{ wavelength = 950, octaves = 5 } - 0.02
local ridges = noise3{ wavelength = 300, octaves = 4, ridged = true, seed = 1 }
local climate = noise3{ wavelength = 420, octaves = 3, seed = 2 }

-- The seas are level, and the mountains rise only far from them.
local plains = curve(land, { { 0, 0 }, { 0.03, 4 }, { 0.5, 22 } })
local mountains = smoothstep(0.08, 0.35, land) * (42 + 45 * ridges)
local solid = altitude - plains - mountains

-- This is 0 at the equator and 1 at the poles.
local cold = abs(y) / RADIUS + 0.18 * climate

-- The viewer draws the built-in grass, sand and snow as rock unless they face +y, so these differ.
return {
  solid = solid,
  materials = {
    { "magma", below(altitude, -500) },
    { "rock", above(depth, 4) },
    { "ice", any(above(cold, 0.86), above(altitude + 30 * cold, 82)) },
    { "ocean", below(land, -0.14) },
    { "sea", below(land, -0.05) },
    { "shallows", below(land, 0) },
    { "rock", above(altitude, 42) },
    { "tundra", above(cold, 0.74) },
    { "desert", any(below(land, 0.018), below(cold, 0.17)) },
    { "forest", above(land + 0.3 * climate, 0.12) },
    "meadow",
  },
}
