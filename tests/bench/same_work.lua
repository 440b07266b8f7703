-- The `noise` source as a recipe: the same seven 2D and four 3D octaves, shaped in the same way.
local function flat(wavelength, seed)
  return noise2{ wavelength = wavelength, seed = seed } / 1.7
end

local function deep(gain, wavelength, vertical, seed)
  local across, down = 256 / wavelength, 1.8 * 256 / vertical
  return gain / 1.85 * noise3{ wavelength = across, vertical_wavelength = down, seed = seed }
end

local region, ridge = flat(256 * 3.1, 1), flat(256 * 1.3, 2)
local hills, gullies, gain, wavelength, finest = 0, 0, 1, 256, 0
for octave = 1, 5 do
  finest = flat(wavelength, 2 + octave)
  hills, gullies = hills + gain * finest, gullies + gain * abs(finest)
  gain, wavelength = gain * 0.47, wavelength / 2.07
end

local rugged = smoothstep(0, 1, region * 2.6 + 0.45)
local crest = max(1.06 - 2.1 * sqrt(ridge * ridge + 0.0008), 0)
local mountains = crest * crest * 1.5 + 0.75 - gullies * 2.3
local lift = region * 0.9 - 0.35 + hills * (1 - 0.4 * rugged) + rugged * mountains
local square = lift * lift
local height = lift / sqrt(sqrt(1 + square * square / 16))

local reach, floor, radius = 18, 46, 3.2
local relief = (0.015 + 0.8 * rugged * rugged) * reach
local above = y - 40 * height
local share = above / reach
local crags = clamp(deep(2.6, 5.3, 11.9, 8) + deep(0.9, 15.1, 28.3, 9), -1, 1)
local land = above + relief * max(1 - share * share, 0) * crags

local a, b = deep(17, 2.3, 2.9, 10), deep(13, 1.7, 4.7, 11)
local roof = max(crags + (relief / reach * 0.7 - 0.9), -0.8 - share) * 8
local width = min(0.8 + crags * (0.5 + crags), roof, (above + floor) * (16 / floor) - 1)
-- The built-in source has no tunnels above its crags, or below its floor.
local tunnel = min((width - (a * a + b * b)) * radius, reach - above)

local altitude = height + (0.05 + 0.35 * rugged) * finest
local top, soil = below(depth, 1), below(depth, 4)
return {
  solid = max(land, tunnel),
  ground = land,
  materials = {
    { "snow", all(top, below(1.35, altitude)) },
    { "rock", below(0.95, altitude) },
    { "sand", all(soil, below(altitude, -0.78)) },
    { "grass", top },
    { "dirt", soil },
    "rock",
  },
}
