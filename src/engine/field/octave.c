#include "engine/field/octave.h"

/* This generator is SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

Octave octave_make(uint64_t *random, double wavelength, double vertical_wavelength)
{
    Octave octave = {.seed = (uint32_t)next_random(random)};
    for (int axis = 0; axis < 3; axis++) {
        double cells = MAX(axis == 1 ? vertical_wavelength : wavelength, 0x1p-8);
        octave.frequency[axis] = (uint64_t)(0x1p32 / cells);
        octave.phase[axis] = next_random(random);
    }
    return octave;
}

/* The noise's curvature limits how far it can stray from a bilinear patch through the box's
 * corners. */
Range octave_bounds(const Octave *octave, Box box, uint32_t layer)
{
    const int64_t x[2] = {(int64_t)floor(box.min.x), (int64_t)ceil(box.max.x)};
    const int64_t z[2] = {(int64_t)floor(box.min.z), (int64_t)ceil(box.max.z)};
    double width = (double)(x[1] - x[0]) * (double)octave->frequency[0] * 0x1p-32;
    double depth = (double)(z[1] - z[0]) * (double)octave->frequency[2] * 0x1p-32;
    double stray = 16.0 / 8 * (width * width + depth * depth) + 1e-5;
    if (stray >= 1)
        return (Range){-1, 1};

    NoisePlaces places = {0};
    for (int i = 0; i < 4; i++)
        places_set(&places, i, octave, octave_position(octave, 0, x[i % 2]),
                   octave_position(octave, 2, z[i / 2]));
    places.sum += layer * HASH_Y;
    const Lanes values = noise_at(places);
    const Range corners = range_of_lanes(values, values);
    return (Range){MAX(corners.min - stray, -1), MIN(corners.max + stray, 1)};
}
