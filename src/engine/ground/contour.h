/* Turns samples into what the core meshes: signs and crossings. A crossing lies where the values at
 * the ends of its edge interpolate to zero, and its normal is the gradient there. These functions
 * keep no state, so any thread may call them. Each needs a filled grid with its apron. */
#pragma once

#include "core/simd.h"
#include "engine/field/field.h"

/* The samples are those of grid_of_chunk(). */
void contour_chunk_signs(Simd simd, const Samples *samples, SignRows *signs);

/* The samples are those of grid_of_face(). */
void contour_face_signs(Simd simd, const Samples *samples, int face, FaceSigns *signs);

/* Sets the step, normal and material of each listed edge. No edge may reach into the apron. */
void contour_place_crossings(Simd simd, const Field *field, Samples *samples, Crossings *crossings);

/* The inner loops, for each instruction set. */
void find_signs_plain(const Samples *samples, SignRows *signs);
void find_signs_avx2(const Samples *samples, SignRows *signs);
void find_face_signs_plain(const Samples *samples, int face, FaceSigns *signs);
void find_face_signs_avx2(const Samples *samples, int face, FaceSigns *signs);
void place_crossings_plain(Samples *samples, Crossings *crossings);
void place_crossings_avx2(Samples *samples, Crossings *crossings);
