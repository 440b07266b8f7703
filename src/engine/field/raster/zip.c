/* Reads an SRTM tile from the zip archive that it is published in. */
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <zip.h>

#include "base/text.h"
#include "engine/field/raster/reader.h"

static ssize_t read_entry(void *entry, char *bytes, size_t size)
{
    return zip_fread(entry, bytes, size);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool find_tile(Load *load, zip_t *archive, zip_stat_t *tile)
{
    int count = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive, (zip_uint64_t)i, 0, &entry) != 0)
            continue;
        const char *extension = strrchr(entry.name, '.');
        /* macOS adds a hidden metadata file with the same extension for each file. */
        if (extension && strcasecmp(extension, ".hgt") == 0 && base_name(entry.name)[0] != '.') {
            *tile = entry;
            count++;
        }
    }
    return count == 1 ||
           LOAD_FAIL(load, 0, "the archive must hold one .hgt file, and it holds %d; unpack it",
                     count);
}

static bool load_tile(Load *load, zip_t *archive, const zip_stat_t *tile)
{
    zip_file_t *entry = zip_fopen_index(archive, tile->index, 0);
    if (!entry)
        return LOAD_FAIL(load, 0, "%s", zip_strerror(archive));
    const Load outer = *load;
    load->stream = fopencookie(entry, "r", (cookie_io_functions_t){.read = read_entry});
    load->name = base_name(tile->name);
    load->size = tile->size;
    bool ok = load->stream ? hgt_load(load) : error_no_memory(load->error);
    /* libzip tests the checksum only when it reads the end of the entry. */
    if (ok && !load->header_only && (getc(load->stream) != EOF || ferror(load->stream)))
        ok = LOAD_FAIL(load, 0, "the archive is damaged: %s", zip_file_strerror(entry));
    if (!ok)
        error_prefix(load->error, "%s: ", text_quote_string(tile->name).text);
    if (load->stream)
        fclose(load->stream);
    zip_fclose(entry);
    load->stream = outer.stream;
    load->name = outer.name;
    return ok;
}

bool zip_load(Load *load)
{
    int descriptor = dup(fileno(load->stream));
    zip_t *archive = zip_fdopen(descriptor, 0, &(int){0});
    if (!archive) {
        close(descriptor);
        return LOAD_FAIL(load, 0, "damaged, cut short or not a zip archive");
    }
    zip_stat_t tile;
    bool ok = find_tile(load, archive, &tile) && load_tile(load, archive, &tile);
    zip_discard(archive);
    return ok;
}
