-- A heightmap gives the mountain's outline. Noise adds what is too fine for its pixels, and caves.

local map = heightmap{
  file = "volcano.png", spacing = 8, origin = { -512, -512 }, max_height = 260,
}
local distance = sqrt(x * x + z * z)

-- A map's edge goes on for ever, so it fades into rolling plains first.
local plains = 22 * noise2{ wavelength = 330, octaves = 4 }
local cone = map * smoothstep(512, 380, distance)
local crags = noise2{ wavelength = 85, octaves = 4, gain = 0.55, ridged = true, seed = 1 }
local height = cone + plains + crags * curve(cone, { { 0, 0.5 }, { 60, 9 }, { 240, 18 } })

-- This warp moves each point onto one circle, which stretches a noise into streaks down the cone.
local bend = 30 * noise2{ wavelength = 120, octaves = 2, seed = 2 }
local squeeze = 300 / distance - 1
local warp = { x * squeeze + bend, z * squeeze - bend }
local streaks = abs(noise2{ wavelength = 170, seed = 3, warp = warp })

-- `flow` is negative in the lava's channels, which narrow to nothing at the foot.
local width = curve(distance, { { 100, -0.1 }, { 130, 0.04 }, { 480, 0.03 }, { 700, -0.1 } })
local flow = streaks - width
height = height - 4 * smoothstep(0.06, -0.02, flow)

-- A level lake of lava fills the crater.
local LAKE = 200
local lake = cylinder{ from = { 0, 130, 0 }, to = { 0, LAKE, 0 }, radius = 105 }
local land = min(y - height, lake)

-- Lava tubes wind through the cone, and a passage leads from its south side to a chamber.
local a = noise3{ wavelength = 140, vertical_wavelength = 126, seed = 4 }
local b = noise3{ wavelength = 140, vertical_wavelength = 126, seed = 5 }
local tubes = max(60 * sqrt(a * a + b * b) - 6, y - height + 16, 15 - y)
local chamber = min(
  sphere{ center = { 0, 60, 0 }, radius = 55 },
  capsule{ from = { 0, 40, 0 }, to = { -120, 50, 400 }, radius = 13 }
)
local caves = min(tubes, chamber + 8 * a)

local cover = below(depth, 3)
local burnt = cone + 45 * crags + bend
return {
  solid = max(land, -4 * caves),
  ground = land,
  materials = {
    { "lava", all(cover, flow) },
    { "lava", all(cover, below(lake, 1), below(height, LAKE)) },
    { "lava", all(below(distance, 55), below(y, 22)) },  -- the chamber's floor
    { "basalt", any(-cover, below(flow, 0.07)) },
    { "cinder", above(burnt, 225) },
    { "ash", above(burnt, 105) },
    { "scrub", above(burnt, 75) },
    { "moss", above(bend + 2 * plains + cone, 8) },
    "grass",
  },
}
