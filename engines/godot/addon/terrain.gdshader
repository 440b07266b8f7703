shader_type spatial;
// With this, neighbouring chunks round the vertices that they share alike, and leave no pinhole.
render_mode world_vertex_coords;

#include "terrain.gdshaderinc"

varying flat vec3 ids;
varying vec3 weights;
varying vec3 scene_position;
varying vec3 scene_normal;
varying flat vec3 corner_normal;

void vertex() {
	ids = terrain_ids(COLOR);
	weights = terrain_weights(COLOR);
	scene_position = VERTEX;
	scene_normal = normalize(NORMAL);
	corner_normal = scene_normal;
}

void fragment() {
	// MSAA shades a pixel's centre even where that is outside the triangle. There the normal is
	// extrapolated, which makes it longer than 1, and may turn it away from the light.
	vec3 normal = dot(scene_normal, scene_normal) > 1.01 ? corner_normal : scene_normal;
	NORMAL = normalize(mat3(VIEW_MATRIX) * normal);
	ALBEDO = terrain_albedo(scene_position, normal, ids, weights);
	ROUGHNESS = 1.0;
	SPECULAR = 0.1;
	if (terrain_is_faded_out(FRAGCOORD.xy)) {
		discard;
	}
}
