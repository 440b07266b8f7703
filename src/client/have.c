#include "client/have.h"

#include <stdlib.h>

#include "wire/chunk.h"
#include "wire/messages.gen.h"

static int compare_etags(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

/* If memory runs out, the user is just given the unlisted meshes again. */
Buffer have_parse(const TerrainView *view)
{
    Buffer etags = {0};
    for (size_t i = 0; view->have && i < view->have_count; i++) {
        uint64_t etag;
        if (etag_parse(text_or_none(view->have[i]), &etag))
            BUFFER_PUSH(&etags, etag);
    }
    if (etags.size > 0)
        qsort(etags.data, BUFFER_COUNT(&etags, uint64_t), sizeof(uint64_t), compare_etags);
    return etags;
}

void have_mark_unchanged(const Buffer *etags, TerrainCommit *commit)
{
    for (size_t i = 0; etags->size > 0 && i < commit->added_count; i++) {
        TerrainChunk *chunk = (TerrainChunk *)&commit->added[i];
        uint64_t etag;
        if (!chunk->indices || !etag_parse(text_or_none(chunk->etag), &etag) ||
            !bsearch(&etag, etags->data, BUFFER_COUNT(etags, uint64_t), sizeof etag, compare_etags))
            continue;
        chunk->unchanged = true;
        chunk->positions = NULL;
        chunk->normals = NULL;
        chunk->materials = NULL;
        chunk->indices = NULL;
    }
}
