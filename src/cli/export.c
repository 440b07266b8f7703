#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "cli/file.h"
#include "cli/obj.h"
#include "cli/region.h"
#include "formats/glb.h"

enum {
    MAX_CHUNKS = 1000000,
    WINDOW = 64, /* requests in flight */
    REPLY_TIMEOUT_MS = 60000,
};

typedef struct Export {
    Cli *cli;
    const MaskedKey *chunks;
    size_t count, sent, written;
    TerrainRequest requests[WINDOW];
    TerrainChunk *arrived[WINDOW];
    FILE *file;
    bool is_glb;
    ObjWriter obj;
    GlbWriter glb;
    size_t vertices;
    size_t triangles;
    size_t levels[MAX_LOD + 1]; /* chunks with triangles */
} Export;

static void request_more(Export *job)
{
    for (; job->sent < job->count && job->sent - job->written < WINDOW; job->sent++) {
        MaskedKey next = job->chunks[job->sent];
        TerrainChunkQuery query = {
            .key = {next.key.lod, next.key.at[0], next.key.at[1], next.key.at[2]},
            .mask = next.mask,
            .moment = {TERRAIN_EXACTLY, terrain_info(job->cli->client)->revision}};
        job->requests[job->sent % WINDOW] = terrain_send_chunk(job->cli->client, &query);
    }
}

static void receive_one(Export *job)
{
    TerrainEvent event;
    if (!terrain_poll(job->cli->client, REPLY_TIMEOUT_MS, &event)) {
        cli_fail(job->cli, TERRAIN_TIMED_OUT, "the daemon stopped answering");
        return;
    }
    if (event.error.code != TERRAIN_OK)
        job->cli->error = event.error;
    for (int slot = 0; slot < WINDOW && event.type == TERRAIN_EVENT_CHUNK; slot++) {
        if (job->requests[slot] == event.request && !job->arrived[slot]) {
            job->arrived[slot] = event.chunk;
            return;
        }
    }
    terrain_free(event.result);
}

static bool add_to_glb(Export *job, const TerrainChunk *chunk)
{
    size_t vertices = chunk->vertex_count;
    Mesh *mesh = mesh_create(chunk->vertex_count, chunk->triangle_count, 0);
    if (!mesh)
        return false;
    memcpy(mesh->positions, chunk->positions, vertices * 3 * sizeof *mesh->positions);
    memcpy(mesh->normals, chunk->normals, vertices * 2);
    memcpy(mesh->materials, chunk->materials, vertices);
    mesh_set_indices(mesh, 0, chunk->indices, (size_t)chunk->triangle_count * 3);
    glb_add(&job->glb, mesh, job->chunks[job->written].key);
    free(mesh);
    job->vertices += vertices;
    return true;
}

static void finish_glb(Export *job)
{
    Buffer file = {0};
    glb_finish(&job->glb, &file);
    if (file.failed)
        cli_fail(job->cli, TERRAIN_TOO_LARGE,
                 "the file would pass the 4 GiB that glTF allows, or memory");
    else
        fwrite(file.data, 1, file.size, job->file);
    buffer_free(&file);
}

/* Writes the chunks in the order of the requests, so that the same world gives the same file. */
static void write_all(Export *job)
{
    while (job->written < job->count && cli_ok(job->cli) && !ferror(job->file)) {
        request_more(job);
        TerrainChunk **chunk = &job->arrived[job->written % WINDOW];
        if (!*chunk) {
            receive_one(job);
            continue;
        }
        if ((*chunk)->triangle_count > 0 &&
            !(job->is_glb ? add_to_glb(job, *chunk) : obj_add(&job->obj, *chunk)))
            cli_fail(job->cli, TERRAIN_OTHER, "out of memory");
        job->triangles += (*chunk)->triangle_count;
        job->levels[job->chunks[job->written].key.lod] += (*chunk)->triangle_count > 0;
        terrain_free(*chunk);
        *chunk = NULL;
        progress_show("chunks", ++job->written, job->count);
    }
    progress_show("chunks", job->count, job->count);
    for (int slot = 0; slot < WINDOW; slot++)
        terrain_free(job->arrived[slot]);
    if (job->is_glb)
        finish_glb(job);
    obj_free(&job->obj);
}

static void write_file(Export *job, const char *path)
{
    Cli *cli = job->cli;
    OutputFile file;
    if (output_open(cli, &file, path, DEFFILEMODE)) {
        const TerrainInfo *info = terrain_info(cli->client);
        static Materials palette;
        for (int id = 0; id < MATERIAL_COUNT; id++)
            memcpy(palette.by_id[id].color, info->materials[id].color,
                   sizeof info->materials[id].color);
        job->file = file.stream;
        job->obj = (ObjWriter){.file = file.stream, .info = info};
        job->glb = (GlbWriter){.encode_settings = {info->cell_size, &palette}};
        write_all(job);
    }
    if (job->written == job->count && job->triangles == 0)
        cli_fail(cli, TERRAIN_OTHER,
                 "the region holds no surface; move --center or raise --radius");
    cli_check_epoch(job->cli);
    output_close(cli, &file);
}

static cJSON *describe(const Export *job, const char *path)
{
    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "file", path);
    cJSON_AddNumberToObject(result, "vertices",
                            (double)(job->is_glb ? job->vertices : job->obj.vertex_count));
    cJSON_AddNumberToObject(result, "triangles", (double)job->triangles);
    cJSON *levels = cJSON_AddObjectToObject(result, "chunks_by_level");
    for (int lod = 0; lod <= MAX_LOD; lod++) {
        char name[16];
        snprintf(name, sizeof name, "%d", lod);
        if (job->levels[lod] > 0)
            cJSON_AddNumberToObject(levels, name, (double)job->levels[lod]);
    }
    return result;
}

static bool read_region(Cli *cli, Region *region)
{
    TerrainVec3 center = {0};
    double radius = 512;
    double near = 64;
    cli_vector(cli, "--center", &center);
    cli_number(cli, "--radius", &radius);
    cli_integer(cli, "--lod", 0, MAX_LOD, &region->finest_lod);
    near *= 1 << region->finest_lod;
    cli_number(cli, "--near", &near);
    if (radius <= 0 || near <= 0)
        CLI_MISUSED(cli, "%s must be above 0", radius <= 0 ? "--radius" : "--near");
    if (!cli_connect(cli, ROLE_VIEW))
        return false;
    double cell_size = terrain_info(cli->client)->cell_size;
    region->center = vec3_divide(vec3(center.x, center.y, center.z), cell_size);
    region->radius = radius / cell_size;
    region->near = near / cell_size;
    return true;
}

static cJSON *run_export(Cli *cli)
{
    const char *path = cli_text(cli, "FILE");
    const char *extension = strrchr(path, '.');
    bool is_glb = extension && strcasecmp(extension, ".glb") == 0;
    if (!is_glb && (!extension || strcasecmp(extension, ".obj") != 0))
        CLI_MISUSED(cli, "FILE must end in .glb or .obj");
    Region region = {0};
    if (!read_region(cli, &region))
        return NULL;

    Buffer chunks = {0};
    Error cause;
    Export job = {.cli = cli, .is_glb = is_glb};
    if (region_lay_out(&region, MAX_CHUNKS, &chunks, &cause)) {
        job.chunks = BUFFER_ITEMS(&chunks, MaskedKey);
        job.count = BUFFER_COUNT(&chunks, MaskedKey);
        write_file(&job, path);
    } else {
        cli_fail(cli, TERRAIN_TOO_LARGE, "%s; lower --near or --radius, or raise --lod",
                 cause.message);
    }
    buffer_free(&chunks);
    return describe(&job, path);
}

const Command export_command = {
    .name = "export",
    .summary = "Write a region, fine at its centre and coarser farther out, to one file",
    .run = run_export,
    .parameters =
        {
            {"FILE", NULL, "ends in .glb or .obj"},
            {"--center", "X,Y,Z", "default 0,0,0"},
            {"--radius", "METRES", "how far it reaches along each axis, at least; default 512"},
            {"--lod", "N", "the finest level; default 0"},
            {"--near", "METRES",
             "how far that level reaches; default 64 at level 0, doubling by level"},
        },
};
