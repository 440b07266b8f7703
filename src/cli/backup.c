#include <sys/stat.h>

#include "base/progress.h"
#include "cli/file.h"

static cJSON *run_backup(Cli *cli)
{
    cli->is_patient = true;
    if (!cli_connect(cli, ROLE_EDIT))
        return NULL;
    OutputFile file;
    uint64_t done = 0;
    uint64_t size = 1;
    uint64_t revision = 0;
    output_open(cli, &file, cli_text(cli, "FILE"), S_IRUSR | S_IWUSR);
    while (cli_ok(cli) && done < size && !ferror(file.stream)) {
        TerrainBackupPiece *piece = terrain_backup(cli->client, done, &cli->error);
        if (!piece)
            break;
        done += fwrite(piece->data, 1, piece->size, file.stream);
        size = piece->total_size;
        revision = piece->revision;
        terrain_free(piece);
        progress_show("bytes", done, size);
    }
    progress_show("bytes", size, size);
    output_close(cli, &file);

    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "file", file.path);
    cJSON_AddNumberToObject(result, "revision", (double)revision);
    cJSON_AddNumberToObject(result, "bytes", (double)size);
    return result;
}

const Command backup_command = {
    .name = "backup",
    .summary = "Copy a running world to a file, for terraind --restore",
    .run = run_backup,
    .parameters = {{"FILE", NULL, "where to write it"}},
};
