-- Every Lua file here is a recipe, and has these names besides Lua's own: see docs/recipes.md.
std = "lua54"
max_line_length = 100
read_globals = {
  "x", "y", "z", "depth", "slope",
  "min", "max", "abs", "sqrt", "clamp", "mix", "smoothstep", "curve",
  "noise2", "noise3", "cells2", "heightmap", "sphere", "box", "capsule", "cylinder",
  "below", "above", "all", "any",
}
