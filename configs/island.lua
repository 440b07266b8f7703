-- An island about 2 km across. docs/island.md builds it in these six steps, with pictures.

-- 1. The coast. `inland` is about 1 in the middle, 0 at the shore, and negative out at sea.
local inland = 1 - sqrt(x * x + z * z) / 950 + 0.4 * noise2{ wavelength = 650, octaves = 5 }
local height = curve(inland, { { -0.7, -40 }, { -0.2, -12 }, { 0, 0 }, { 0.07, 3 }, { 0.6, 30 } })

-- The first rule that holds wins, so each new one goes in front and covers those before it.
local rules = {}
local function paint(material, ...)
  table.insert(rules, 1, { material, all(...) })
end

local topsoil = below(depth, 2)
paint("dirt", below(depth, 4))
paint("grass", topsoil)
paint("sand", topsoil, below(height, 3))
for i, material in ipairs{ "shallows", "lagoon", "reef", "sea", "deep" } do
  paint(material, topsoil, below(height, 1 - i * i))
end

-- 2. Hills everywhere, and mountains in the north. A biome's weight goes from 0 to 1 at its edge.
local hills = noise2{ wavelength = 230, octaves = 4, seed = 1 }
local ridges = noise2{ wavelength = 480, octaves = 5, ridged = true, seed = 2 }
local wander = 160 * noise2{ wavelength = 420, octaves = 2, seed = 3 }
local alpine = smoothstep(40, 480, wander - z - 0.5 * x) * smoothstep(0, 0.45, inland)
height = height + 20 * hills * smoothstep(0.05, 0.5, inland) + alpine * (170 + 150 * ridges)

-- 3. Mesas in the east. A curve with steep parts turns slopes into cliffs.
local desert = smoothstep(180, 330, wander + x + 0.3 * z)
local mesas = curve(min(hills + 0.15, 4 * inland), {
  { 0, 0 }, { 0.08, 6 }, { 0.11, 34 }, { 0.26, 40 }, { 0.29, 72 }, { 0.6, 78 },
})
height = height + desert * mesas

-- 4. Each biome's colours. A little noise keeps their borders from looking ruled.
local ragged = noise2{ wavelength = 40, octaves = 2, seed = 4 }
local dry = all(topsoil, above(height, 3))
local arid = above(desert + 0.2 * ragged, 0.4)
local steep = above(slope(height), 40)
paint("moss", dry, above(height + 14 * ragged, 48))
paint("rock", dry, any(steep, above(height + 25 * ragged, 125)))
paint("snow", dry, above(height + 25 * ragged, 185))
paint("ochre", dry, arid)
paint("sandstone", above(y, 3), arid, any(steep, above(depth, 2)))

-- 5. Caves. Each noise is 0 on a winding sheet, and a tunnel runs where two sheets cross.
local a = noise3{ wavelength = 130, vertical_wavelength = 70, seed = 5 }
local b = noise3{ wavelength = 130, vertical_wavelength = 70, seed = 6 }
local tunnels = 60 * sqrt(a * a + b * b) - 6
local caves = max(tunnels, y - min(height - 12, 40), -90 - y)
caves = min(caves, capsule{ from = { 0, 30, -60 }, to = { 0, 0, -140 }, radius = 7 })

-- 6. Ore, and a floor of bedrock that lies below the deepest cave.
local veins = noise3{ wavelength = 14, seed = 7 }
paint("copper", above(depth, 8), above(y, -35), above(veins, 0.45))
paint("gold", below(y, -55), below(veins, -0.5))
paint("bedrock", below(y, -100 + 6 * ragged))

return { solid = max(y - height, -caves), ground = y - height, materials = rules }
