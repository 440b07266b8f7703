-- An island about 2.3 km across. docs/island.md builds it in these six steps, with pictures.

-- 1. The coast. `inland` is about 1 in the middle, 0 at the shore, and negative out at sea.
local inland = 1 - sqrt(x * x + z * z) / 1100 + 0.5 * noise2{ wavelength = 600, octaves = 5 }
local height = curve(inland, { { -0.6, -30 }, { -0.2, -9 }, { 0, 0 }, { 0.07, 3 }, { 0.7, 30 } })

-- The first rule that holds wins, so each new one goes in front and covers those before it.
local rules = {}
local function paint(material, ...)
  table.insert(rules, 1, { material, all(...) })
end

local cover = below(depth, 2)
paint("dirt", below(depth, 4), below(height, 100))
paint("grass", cover)
paint("sand", cover, below(height, 3))
for i, material in ipairs{ "shallows", "lagoon", "reef", "sea", "deep" } do
  paint(material, cover, below(height, 1 - i * i))
end

-- 2. Hills everywhere, and mountains in the north. A biome's weight goes from 0 to 1 at its edge.
local hills = noise2{ wavelength = 300, octaves = 4, gain = 0.42, seed = 1 }
local ridges = noise2{ wavelength = 620, octaves = 5, gain = 0.45, ridged = true, seed = 2 }
local wander = 160 * noise2{ wavelength = 420, octaves = 2, seed = 3 }
local alpine = smoothstep(200, 680, wander - z - 0.2 * x) * smoothstep(-0.05, 0.5, inland)
height = height + 45 * (hills + 0.3) * smoothstep(0.05, 0.6, inland)
height = height + alpine * (20 + 90 * (ridges + 1) ^ 2)

-- 3. Mesas in the east. A curve with steep parts turns slopes into cliffs.
local desert = smoothstep(180, 480, wander + x + 0.3 * z)
local uplift = min(hills + 0.9 * desert - 0.78 - alpine, 3 * inland)
height = height + curve(uplift, {
  { 0, 0 }, { 0.09, 9 }, { 0.12, 36 }, { 0.27, 44 }, { 0.31, 80 }, { 0.6, 84 },
})

-- 4. Each biome's colours. A little noise keeps their borders from looking ruled.
local ragged = noise2{ wavelength = 45, octaves = 2, seed = 4 }
local dry = all(cover, above(height, 3))
local arid = above(desert + 0.4 * hills + 0.1 * ragged - 2 * alpine, 0.4)
local steep = above(slope(height), 42)
paint("moss", dry, above(height - 130 * hills + 14 * ragged, 45))
paint("rock", dry, any(steep, above(height + 25 * ragged, 135)))
paint("ice", dry, above(height + 30 * ragged - 2 * slope(height), 125))
paint("ochre", dry, arid)

local wall = all(above(y, 3), arid, any(steep, above(depth, 2)))
paint("sandstone", wall)
paint("clay", wall, below(abs(abs(y + 3 * ragged - 62) - 24), 5))

-- 5. Caves. Each noise is 0 on a winding sheet, and a tunnel runs where two sheets cross.
local a = noise3{ wavelength = 150, vertical_wavelength = 144, seed = 5 }
local b = noise3{ wavelength = 150, vertical_wavelength = 144, seed = 6 }
local roof = min(height - 44, 22) + 40 * smoothstep(0, 0.1, uplift)
local tunnels = 60 * sqrt(a * a + b * b) - 7 + 0.6 * max(y - roof, 0)
local mouth = capsule{ from = { 0, 38, -150 }, to = { 0, 8, -235 }, radius = 10 }
local caves = min(tunnels, mouth) + 2 * noise3{ wavelength = 13, seed = 7 }
caves = max(caves, -90 - y, 200 * (0.1 - inland))

-- 6. Ore, and a floor of bedrock that lies below the deepest cave.
local veins = noise3{ wavelength = 18, seed = 8 }
paint("copper", above(depth, 10), below(abs(y), 30), above(veins, 0.4))
paint("gold", below(y, -55), below(veins, -0.45))
paint("bedrock", below(y, -100 + 6 * ragged))

return { solid = max(y - height, -4 * caves), ground = y - height, materials = rules }
