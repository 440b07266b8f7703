#include "cli/cli.h"
#include "core/key.h"

static void append_vector(cJSON *list, TerrainVec3 vector)
{
    cJSON_AddItemToArray(list,
                         cJSON_CreateDoubleArray((double[]){vector.x, vector.y, vector.z}, 3));
}

static void add_mesh(cJSON *result, const TerrainChunk *chunk)
{
    cJSON *positions = cJSON_AddArrayToObject(result, "positions");
    cJSON *normals = cJSON_AddArrayToObject(result, "normals");
    cJSON *materials = cJSON_AddArrayToObject(result, "materials");
    cJSON *indices = cJSON_AddArrayToObject(result, "indices");
    for (uint32_t vertex = 0; vertex < chunk->vertex_count; vertex++) {
        append_vector(positions, terrain_chunk_position(chunk, vertex));
        append_vector(normals, terrain_chunk_normal(chunk, vertex));
        cJSON_AddItemToArray(materials, cJSON_CreateNumber(chunk->materials[vertex]));
    }
    for (size_t triangle = 0; triangle < chunk->triangle_count; triangle++) {
        const uint32_t *corners = &chunk->indices[3 * triangle];
        append_vector(indices, (TerrainVec3){corners[0], corners[1], corners[2]});
    }
}

static cJSON *describe(const TerrainChunk *chunk)
{
    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "lod", chunk->key.lod);
    cJSON_AddNumberToObject(result, "x", chunk->key.x);
    cJSON_AddNumberToObject(result, "y", chunk->key.y);
    cJSON_AddNumberToObject(result, "z", chunk->key.z);
    cJSON_AddNumberToObject(result, "mask", chunk->mask);
    json_add_vector(result, "corner", chunk->corner);
    cJSON_AddNumberToObject(result, "size", chunk->unit * CHUNK_UNITS);
    cJSON_AddNumberToObject(result, "revision", (double)chunk->revision);
    cJSON_AddStringToObject(result, "etag", chunk->etag);
    cJSON_AddNumberToObject(result, "vertices", chunk->vertex_count);
    cJSON_AddNumberToObject(result, "triangles", chunk->triangle_count);
    return result;
}

static cJSON *run_chunk(Cli *cli)
{
    TerrainChunkQuery query = {.moment = cli_moment(cli)};
    int32_t mask = 0;
    cli_integer(cli, "LOD", 0, MAX_LOD, &query.key.lod);
    int32_t limit = key_limit(query.key.lod);
    cli_integer(cli, "X", -limit, limit - 1, &query.key.x);
    cli_integer(cli, "Y", -limit, limit - 1, &query.key.y);
    cli_integer(cli, "Z", -limit, limit - 1, &query.key.z);
    cli_integer(cli, "--mask", 0, ALL_FACES, &mask);
    query.mask = (unsigned)mask;
    int is_lattice = 0;
    cli_choice(cli, "--format", (const char *const[]){"packed", "lattice", NULL}, &is_lattice);

    if (!cli_connect(cli, ROLE_VIEW) || !cli_set_lattice(cli, cli->client, is_lattice))
        return NULL;
    TerrainChunk *chunk = terrain_chunk(cli->client, &query, &cli->error);
    if (!chunk)
        return NULL;
    cJSON *result = describe(chunk);
    if (cli_text(cli, "--mesh"))
        add_mesh(result, chunk);
    terrain_free(chunk);
    return result;
}

const Command chunk_command = {
    .name = "chunk",
    .summary = "Fetch one chunk",
    .run = run_chunk,
    .parameters =
        {
            {"LOD", NULL, "the level: 0, the finest, to 12"},
            {"X", NULL, "the chunk's place, counted in chunks of that level"},
            {"Y", NULL, "up"},
            {"Z", NULL, ""},
            {"--mask", "N", "faces with a finer neighbour: -x 1, +x 2, -y 4, +y 8, -z 16, +z 32"},
            {"--mesh", NULL, "also print its vertices, in metres, and its triangles"},
            {"--format", "FORMAT", "how it travels: packed (the default) or lattice"},
            AT_PARAMETER,
        },
};
