-- Islands that float in the sky. One Lua function makes each, and they all share four noises.

local outline = noise2{ wavelength = 130, octaves = 4 }
local hills = noise2{ wavelength = 150, octaves = 4, gain = 0.45, seed = 1 }
local spikes = noise2{ wavelength = 55, octaves = 3, ridged = true, seed = 2 }
local crags = noise3{ wavelength = 45, vertical_wavelength = 28.8, octaves = 2, seed = 3 }

local solid, ground = math.huge, math.huge

-- `peak` is about the height of the mountain in the middle.
local function island(cx, cy, cz, radius, peak)
  -- `inland` is about 1 in the middle, and 0 at the rim.
  local inland = 1 - sqrt((x - cx) ^ 2 + (z - cz) ^ 2) / radius + 0.4 * outline
  local top = cy + radius * smoothstep(-0.2, 0.6, inland) * (0.08 + 0.12 * hills)
    + peak * max(inland - 0.25, 0) ^ 2 * (1 + 0.2 * spikes)
  local hang = radius * curve(inland, { { 0, 0.12 }, { 0.2, 0.4 }, { 0.6, 0.75 }, { 1.2, 1.5 } })
  local body = max(-radius * inland, 0.5 * (cy - hang * (1 + 0.3 * spikes) - y)) + 4 * crags
  solid = min(solid, max(y - top, body))
  -- This ground is wider than the island, so that `depth` is measured from the top alone.
  ground = min(ground, max(y - top, body - 40))
end

island(0, 0, 0, 170, 40)
island(60, 90, -600, 290, 300)
island(-330, 70, -230, 95, 0)
island(400, -30, -60, 105, 0)
island(-250, -70, 130, 55, 0)

-- Smaller ones lie in a ring. math.random follows the world's seed, so they never move.
for i = 1, 11 do
  local angle, distance = 2 * math.pi * i / 11, math.random(950, 1300)
  local cx, cz = distance * math.cos(angle), distance * math.sin(angle)
  island(cx, math.random(-260, 110), cz, math.random(80, 170), 0)
end

return {
  solid = solid,
  ground = ground,
  materials = {
    { "ice", all(below(depth, 8), above(y + 15 * spikes, 205)) },
    { "rock", above(y + 25 * spikes, 170) },
    { "moss", all(below(depth, 4), below(hills + 0.1 * spikes, -0.05)) },
    { "grass", below(depth, 4) },
    { "dirt", below(depth, 12) },
    { "crystal", above(crags, 0.5) },
    { "limestone", above(crags, 0) },
    "rock",
  },
}
