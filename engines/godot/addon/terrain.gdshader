shader_type spatial;
// With this, neighbouring chunks round the vertices that they share alike, and leave no pinhole.
render_mode world_vertex_coords;

#include "terrain.gdshaderinc"

varying flat vec3 ids;
varying vec3 weights;
varying vec3 scene_position;
varying vec3 scene_normal;

void vertex() {
	ids = terrain_ids(COLOR);
	weights = terrain_weights(COLOR);
	scene_position = VERTEX;
	scene_normal = NORMAL;
}

void fragment() {
	ALBEDO = terrain_albedo(scene_position, scene_normal, ids, weights);
	ROUGHNESS = 1.0;
	SPECULAR = 0.1;
	if (terrain_is_faded_out(FRAGCOORD.xy)) {
		discard;
	}
}
