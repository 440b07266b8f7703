// The terrain's look, for terrain.gdshader and for a game's own shaders.
// StreamedTerrain sets the uniforms whose names start with terrain_.

// A pixel for each material's id: its colour, and in alpha 1 more than its layer, or 0.
uniform sampler2D terrain_colors : source_color, filter_nearest;
uniform sampler2DArray terrain_layers : source_color, filter_linear_mipmap_anisotropic, repeat_enable;
uniform float terrain_texture_size = 4.0;
// Where the scene's origin lies in a texture's repeat.
uniform vec3 terrain_texture_shift = vec3(0.0);
// The chunk shows in the pixels whose delay is in this range.
uniform vec2 terrain_delays = vec2(0.0, 1.0);

// A vertex's COLOR holds the ids of its triangle's three materials, and which one is its own.
vec3 terrain_ids(vec4 paint) {
	return round(paint.rgb * 255.0);
}

vec3 terrain_weights(vec4 paint) {
	return vec3(equal(vec3(round(paint.a * 255.0)), vec3(0.0, 1.0, 2.0)));
}

bool terrain_is_faded_out(vec2 pixel) {
	// Multiples of the plastic number's inverse powers spread evenly over a grid.
	uvec2 place = uvec2(pixel);
	float delay = float((place.x * 3242174889u + place.y * 2447445414u) >> 16u) / 65536.0;
	return delay < terrain_delays.x || delay >= terrain_delays.y;
}

// Branches differ between neighbouring pixels, so the caller takes the derivatives.
vec3 terrain_material_color(float id, vec3 at, vec3 dx, vec3 dy, vec3 axes) {
	vec4 entry = texelFetch(terrain_colors, ivec2(int(id), 0), 0);
	float layer = round(entry.a * 255.0) - 1.0;
	if (layer < 0.0) {
		return entry.rgb;
	}
	vec2 flip = vec2(1.0, -1.0);
	vec3 color = vec3(0.0);
	if (axes.x > 0.0) {
		color += axes.x * textureGrad(terrain_layers, vec3(at.zy * flip, layer), dx.zy, dy.zy).rgb;
	}
	if (axes.y > 0.0) {
		color += axes.y * textureGrad(terrain_layers, vec3(at.xz, layer), dx.xz, dy.xz).rgb;
	}
	if (axes.z > 0.0) {
		color += axes.z * textureGrad(terrain_layers, vec3(at.xy * flip, layer), dx.xy, dy.xy).rgb;
	}
	return color;
}

// The position and normal are in the scene's coordinates.
vec3 terrain_albedo(vec3 position, vec3 normal, vec3 ids, vec3 weights) {
	vec3 at = position / terrain_texture_size + terrain_texture_shift;
	vec3 dx = dFdx(at);
	vec3 dy = dFdy(at);
	vec3 axes = max(abs(normalize(normal)) - 0.4, 0.0);
	axes *= axes;
	axes /= axes.x + axes.y + axes.z;

	vec3 shares = smoothstep(0.0, 1.0, weights);
	shares /= shares.x + shares.y + shares.z;
	vec3 color = vec3(0.0);
	for (int i = 0; i < 3; i++) {
		if (shares[i] > 0.0) {
			color += shares[i] * terrain_material_color(ids[i], at, dx, dy, axes);
		}
	}
	return color;
}
