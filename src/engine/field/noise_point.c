/* Evaluates the noise source at any single point, with conservative (Lipschitz) bounds on how fast
 * it changes, for ray marching. */
#include "engine/field/noise.h"

/* The sum of the hills' gains, however many octaves there are. */
#define HILL_SUM (1 / (1 - HILL_GAIN))

typedef struct Terms {
    float region, hills_finest;
    Lanes ruggedness, height, above;
    Lanes deep; /* one octave in each lane, times its gain */
    Lanes surface, tunnel;
} Terms;

/* Puts one octave in each lane. */
static NoisePlaces places_of(const Octave *octaves, int count, Vec3 point)
{
    NoisePlaces places = {0};
    for (int i = 0; i < MIN(count, LANES); i++)
        places_set(&places, i, &octaves[i], position_of(&octaves[i], 0, point.x),
                   position_of(&octaves[i], 2, point.z));
    return places;
}

static Lanes deep_at(const Noise *noise, Vec3 point)
{
    _Static_assert(LANES == DEEP_COUNT, "a lane an octave");
    NoisePlaces below = places_of(noise->deep, DEEP_COUNT, point);
    Lanes t = {0};
    for (int i = 0; i < DEEP_COUNT; i++) {
        uint64_t y = position_of(&noise->deep[i], 1, point.y);
        below.sum[i] += (uint32_t)(y >> 32) * HASH_Y;
        t[i] = position_offset(y);
    }
    NoisePlaces above = {below.sum + HASH_Y, below.dx, below.dz};
    return lanes_lerp(noise_at(below), noise_at(above), stack_fade(t)) * lanes_load(deep_gains);
}

static Terms terms_at(const Noise *noise, Vec3 point)
{
    float flat[FLAT_COUNT + LANES] = {0};
    for (int i = 0; i < noise->flat_count; i += LANES)
        lanes_store(flat + i, noise_at(places_of(noise->flat + i, noise->flat_count - i, point)));
    Hills hills = {.gain = 1};
    for (int i = FLAT_HILLS; i < noise->flat_count; i++)
        hills_add(&hills, lanes_of(flat[i]));

    Terms terms = {.region = flat[FLAT_REGION], .hills_finest = hills.finest[0]};
    terms.ruggedness = land_ruggedness(lanes_of(terms.region));
    terms.height = land_height(lanes_of(terms.region), terms.ruggedness,
                               land_crest(lanes_of(flat[FLAT_RIDGE])), hills.sum, hills.gullies);
    terms.above = lanes_of((float)(point.y - terms.height[0] * noise->amplitude));
    terms.surface = terms.above;
    terms.tunnel = lanes_of(-INFINITY);
    if (noise->reach > 0) {
        terms.deep = deep_at(noise, point);
        Lanes relief = land_relief(terms.ruggedness) * noise->reach;
        Lanes push = land_push(lanes_of(terms.deep[DEEP_CRAG] + terms.deep[DEEP_DETAIL]));
        Lanes offset =
            tunnel_offset(lanes_of(terms.deep[DEEP_TUNNEL_A]), lanes_of(terms.deep[DEEP_TUNNEL_B]));
        terms.surface = land_surface(carving_of(noise), terms.above, relief, push);
        terms.tunnel = land_tunnel(
            carving_of(noise), tunnel_width(carving_of(noise), terms.above, relief, push), offset);
    }
    return terms;
}

uint8_t noise_material_at(const Source *source, Vec3 point)
{
    Terms terms = terms_at((const Noise *)source, point);
    int32_t cover = land_cover(terms.height, terms.ruggedness, lanes_of(terms.hills_finest))[0];
    return strata_material(source, terms.surface[0],
                           (Cover){(uint8_t)cover, (uint8_t)(cover >> 8)});
}

static double flat_slope(const Octave *octave, Vec3 direction)
{
    return LAYER_SLOPE * (double)octave->frequency[0] * 0x1p-32 *
           (fabs(direction.x) + fabs(direction.z));
}

static double deep_slope(const Noise *noise, int which, Vec3 direction)
{
    const Octave *octave = &noise->deep[which];
    double rising = STACK_SLOPE * (double)octave->frequency[1] * 0x1p-32 * fabs(direction.y);
    return deep_gains[which] * (flat_slope(octave, direction) + rising);
}

/* Bounds on slopes along a direction, valid up to the horizon. The constants in slopes_ahead() come
 * from the land_ functions. */
typedef struct Slopes {
    double horizon;
    double most_relief;
    double above, relief, push;
} Slopes;

static Slopes slopes_ahead(const Noise *noise, const Terms *terms, Vec3 direction)
{
    const Octave *region_octave = &noise->flat[FLAT_REGION];
    Slopes slopes = {.horizon = 0x1p32 / (double)region_octave->frequency[0] / 128};
    double region = flat_slope(region_octave, direction);
    Lanes most_rugged =
        land_ruggedness(lanes_of(terms->region + (float)(region * slopes.horizon) + 1e-5F));
    double rugged = most_rugged[0];
    double ruggedness = rugged > 0 ? 1.5 * 2.6 * region : 0;

    double hills = 0;
    double gain = 1;
    for (int i = FLAT_HILLS; i < noise->flat_count; i++) {
        hills += gain * flat_slope(&noise->flat[i], direction);
        gain *= HILL_GAIN;
    }
    double crest = 4.21 * flat_slope(&noise->flat[FLAT_RIDGE], direction);
    double lift = 0.9 * region + hills * (1 + (2.3 - 0.4) * rugged) + 1.5 * rugged * crest +
                  ruggedness * ((0.4 + 2.3) * HILL_SUM - 0.75);
    slopes.above = lift * noise->amplitude + fabs(direction.y);
    slopes.most_relief = land_relief(most_rugged)[0] * noise->reach;
    slopes.relief = 1.6 * rugged * ruggedness * noise->reach;
    slopes.push =
        deep_slope(noise, DEEP_CRAG, direction) + deep_slope(noise, DEEP_DETAIL, direction);
    return slopes;
}

static DistanceBound surface_ahead(const Noise *noise, const Terms *terms, Slopes slopes)
{
    double slope = slopes.above * (1 + 2.001 * slopes.most_relief / noise->reach) +
                   slopes.most_relief * slopes.push + slopes.relief;
    DistanceBound bound = bound_of(terms->surface[0], slope, slopes.horizon);
    double past_crags = fabsf(terms->above[0]) - slopes.most_relief;
    if (past_crags > 0)
        bound.clearance =
            MAX(bound.clearance, bound_of(past_crags, slopes.above, slopes.horizon).clearance);
    return bound;
}

/* The returned slope holds only where the tunnel's value is above `floor`. */
static DistanceBound tunnel_ahead(const Noise *noise, const Terms *terms, Slopes slopes,
                                  Vec3 direction, double floor)
{
    Carving carving = carving_of(noise);
    double off_axis = hypotf(terms->deep[DEEP_TUNNEL_A], terms->deep[DEEP_TUNNEL_B]);
    double drift =
        deep_slope(noise, DEEP_TUNNEL_A, direction) + deep_slope(noise, DEEP_TUNNEL_B, direction);
    double width = MAX(8 * (slopes.push + 0.7 * slopes.relief * carving.per_reach),
                       slopes.above * MAX(8 * carving.per_reach, carving.per_floor));
    double widest = sqrt((double)TUNNEL_WIDEST);

    /* Within `widest` + 1 of the tunnel's axis, the value changes no faster than this. */
    double slope = carving.radius * (width + 2 * (widest + 1) * drift);
    DistanceBound bound = bound_of(terms->tunnel[0], slope, slopes.horizon);
    bound.clearance = off_axis < widest + 0.5
                          ? MIN(bound.clearance, 0.5 / drift)
                          : bound_of(off_axis - widest, drift, slopes.horizon).clearance;
    double too_deep = -carving.floor - terms->above[0];
    if (too_deep > 0)
        bound.clearance =
            MAX(bound.clearance, bound_of(too_deep, slopes.above, slopes.horizon).clearance);
    bound.slope = carving.radius *
                  (width + 2 * sqrt(TUNNEL_WIDEST + MAX(-floor, 0) / carving.radius) * drift);
    return bound;
}

DistanceBound noise_distance_bound(const Source *source, Vec3 point, Vec3 direction)
{
    const Noise *noise = (const Noise *)source;
    Terms terms = terms_at(noise, point);
    Slopes slopes = slopes_ahead(noise, &terms, direction);
    if (noise->reach == 0)
        return bound_of(terms.above[0], slopes.above, slopes.horizon);
    DistanceBound surface = surface_ahead(noise, &terms, slopes);
    double lowest = surface.value - surface.slope * slopes.horizon;
    return bound_greater(surface, tunnel_ahead(noise, &terms, slopes, direction, lowest));
}
