/* Decides when a client asks for the lattice format in place of `packed`, and decodes what then
 * comes. A reader belongs to its client. */
#pragma once

#include "client/reply.h"
#include "core/assembler.h"

typedef struct LatticeReader {
    bool is_off;
    uint32_t kept_chunks;
    bool has_kept_chunks;
    bool skips_meshes; /* see client_skip_meshes() */

    bool is_offered; /* by the daemon of this connection */
    int failures;    /* on this connection, each within a minute of the one before */
    int64_t failed_at;

    Joiner *joiner; /* owned; NULL until it is needed */
} LatticeReader;

void lattice_reader_free(LatticeReader *reader);
void lattice_note_connection(LatticeReader *reader, const TerrainInfo *info);

/* Notes damaged data. After a few of these, the connection goes on in `packed`. */
void lattice_note_damage(LatticeReader *reader);

/* Whether a request for this format should ask for `lattice`. */
bool lattice_is_wanted(const LatticeReader *reader, TerrainFormat format);

/* Gives arrays to a chunk that has `data`, or marks the reply as damaged. */
void lattice_read_chunk(LatticeReader *reader, Reply *reply, TerrainChunk *chunk);

/* Readies a view's assembler for a daemon that begins from nothing, and creates it if it is NULL.
 * It stays NULL if meshes are skipped. Returns false when out of memory. */
bool lattice_begin_view(LatticeReader *reader, const TerrainInfo *info, Assembler **assembler);

/* Finds the commit in a notification's data without applying anything. Returns false if there is
 * none, or if the data is damaged. */
bool lattice_find_commit(Bytes data, ViewCommit *commit);

/* Fills in all of a commit but its `id`. What that points to lasts as long as the reply. */
void lattice_copy_commit(Reply *reply, const Assembly *assembly, TerrainCommit *commit);
