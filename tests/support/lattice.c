#include "support/lattice.h"

static void read_brick(TestWorld *world, const int32_t place[3], BrickCodec *codec,
                       Lattice *lattice)
{
    static uint8_t materials[GRID_MAX_POINTS];
    const Snapshot *snapshot = world->reader.snapshot;
    const BrickVersion version = {{0, {place[0], place[1], place[2]}},
                                  revision_map_get(snapshot->bricks[0], place)};
    Error error = {0};
    Brick *brick =
        version.revision ? brick_load(codec, world->world->store_reader, version, &error) : NULL;
    EXPECT(error.code == ERROR_NONE, "%s", error.message);

    Scratch *scratch = world->reader.scratch;
    const Extent points = brick_points(place);
    Overlay overlay;
    overlay_init(&overlay, grid_of_extent(0, extent_grow(points, 0, 1)));
    overlay_add(&overlay, version.place, brick);
    field_sample_columns(snapshot->field, overlay.grid, scratch->samples);
    field_fill(snapshot->field, scratch->samples, COVER_ALL);
    overlay_apply(&overlay, scratch->samples);
    overlay_materials(&overlay, snapshot->field, scratch->samples, points,
                      &scratch->mesher->crossings, materials);
    EXTENT_EACH (at, points) {
        const int32_t index = samples_index_of(scratch->samples, at);
        const float value = scratch->samples->value[index];
        lattice->points[lattice_index(at)] =
            (LatticePoint){value, value < 0 ? materials[index] : LATTICE_AIR};
    }
    free(brick);
}

Lattice *lattice_read(TestWorld *world)
{
    Lattice *lattice = malloc(sizeof *lattice);
    REQUIRE(lattice);
    BrickCodec codec = {0};
    const Extent places = bricks_holding(LATTICE);
    EXTENT_EACH (place, places)
        read_brick(world, place, &codec, lattice);
    codec_free(&codec);
    return lattice;
}

uint64_t lattice_digest(TestWorld *world)
{
    uint64_t digest = 0;
    for (int lod = 0; lod <= MAX_LOD; lod++) {
        const Extent chunks = extent_shift(LATTICE, CHUNK_SHIFT + lod);
        EXTENT_EACH (at, chunks) {
            const ChunkKey key = {lod, {at[0], at[1], at[2]}};
            digest = digest * 31 + test_item(world, key, lod % 2 ? ALL_FACES : 0)->digest;
        }
    }
    return digest;
}

TestWorld *lattice_world(int variant)
{
    const double cell = (double[]){1, 0.25, 0.1, 3}[variant % 4];
    return test_world(
        "[world]\ncell_size = %g\n[noise]\nseed = %d\namplitude = %g\nwavelength = %g\n"
        "[material.bedrock]\nid = 16\nunbreakable = true\n"
        "[shape.tor]\nkind = sphere\nmaterial = bedrock\ncenter = %g %g 0\nradius = %g\n",
        cell, variant, 10 * cell, 70 * cell, 12 * cell, 8 * cell, 6 * cell);
}

Brush test_paste(TestWorld *world, Prefab *prefab, const int32_t at[3], Buffer *data)
{
    Error error;
    EXPECT(prefab_encode(prefab, world_materials(world->world), world_cell_size(world->world), data,
                         &error),
           "%s", error.message);
    Brush brush = {.op = BRUSH_PASTE, .paste = {bytes_of(data), .has_air = true}};
    memcpy(brush.paste.size, prefab->size, sizeof prefab->size);
    memcpy(brush.paste.at, at, sizeof brush.paste.at);
    return brush;
}

static uint8_t random_material(Random *random)
{
    const int id = random_int(random, MATERIAL_ROCK, MATERIAL_SNOW + 1);
    return (uint8_t)(id > MATERIAL_SNOW ? MATERIAL_BEDROCK : id);
}

static Brush random_paste(TestWorld *world, Random *random, Vec3 place, Buffer *data)
{
    Prefab prefab;
    const int64_t size[3] = {random_int(random, 1, 8), random_int(random, 1, 8),
                             random_int(random, 1, 8)};
    REQUIRE(prefab_create(&prefab, size, &(Error){0}));
    for (int64_t i = 0; i < size[0] * size[1] * size[2]; i++) {
        prefab.distances[i] = (int16_t)random_int(random, -6000, 9000);
        prefab.materials[i] = random_material(random);
    }
    Brush brush = test_paste(world, &prefab, extent_around((Box){place, place}).min, data);
    brush.paste.turns = random_int(random, 0, 3);
    brush.paste.has_air = random_int(random, 0, 1);
    prefab_free(&prefab);
    return brush;
}

static Brush random_brush(TestWorld *world, Random *random, double spread, Buffer *data)
{
    Brush brush = test_random_brush(random, LATTICE_CENTER, spread);
    const int op = random_int(random, BRUSH_ADD, BRUSH_PASTE + 2);
    brush.op = op > BRUSH_PASTE ? BRUSH_SUBTRACT : (BrushOp)op;
    brush.shape.material = random_material(random);
    brush.depth = random_between(random, 0, MAX_BRUSH_DEPTH);
    brush.grows_own_material = random_int(random, 0, 1);
    if (brush.op == BRUSH_PASTE)
        brush = random_paste(world, random, brush.shape.center, data);
    for (int count = random_int(random, -4, 3); count > 0; count--)
        material_set_add(&brush.spared, random_material(random));
    return brush;
}

void random_edit_make(RandomEdit *edit, TestWorld *world, Random *random, double spread)
{
    *edit = (RandomEdit){.request.brushes = edit->brushes, .request.rules.protect = edit->protect};
    EditRequest *request = &edit->request;
    request->brush_count = 1 + (random_int(random, 0, 3) == 0);
    for (size_t i = 0; i < request->brush_count; i++)
        edit->brushes[i] = random_brush(world, random, spread, &edit->data[i]);
    const int protect_count = random_int(random, -2, 2);
    for (int i = 0; i < protect_count; i++)
        edit->protect[request->rules.protect_count++] =
            test_random_brush(random, LATTICE_CENTER, spread).shape;
    request->rules.is_forced = random_int(random, 0, 5) == 0;
    request->rules.finds_pieces = random_int(random, 0, 2) == 0;
    request->rules.loose_samples =
        request->rules.finds_pieces ? (size_t)random_int(random, 1, 300) : 0;
}

void random_edit_free(RandomEdit *edit)
{
    buffer_free(&edit->data[0]);
    buffer_free(&edit->data[1]);
}

Volumes test_request(TestWorld *world, EditRequest request)
{
    Edit edit = {.request = request};
    test_submit(world, &edit);
    return test_volumes(world, &edit);
}

void test_submit_revert(TestWorld *world, Revert *revert)
{
    revert->edit.ended = test_count_edit;
    world_revert(world->world, &world->account, revert);
    test_collect(world, 1);
}

Volumes test_revert(TestWorld *world, const uint64_t *revisions, size_t count)
{
    Revert revert = {.revisions = revisions, .revision_count = count};
    test_submit_revert(world, &revert);
    return test_volumes(world, &revert.edit);
}
