/* Applies a field's shapes to a grid. These functions keep no state, so any thread may call them.
 */
#pragma once

#include "engine/field/shape_index.h"
#include "engine/field/source.h"

/* Sets `shaped` from `natural`, whose values must all be right. See field_fill() for coverage. */
void shape_grid_values(const ShapeIndex *index, Samples *samples, Coverage coverage);

/* Changes the source's materials to those that the shapes give. */
void shape_grid_materials(const ShapeIndex *index, const Samples *samples, EdgePoints points,
                          uint8_t *materials);
