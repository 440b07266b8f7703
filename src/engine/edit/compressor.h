/* A thread that encodes one edit's bricks for the store, while the editor drafts the next edit. It
 * only saves time: the writer encodes whatever it has not. The editor's thread makes these calls.
 */
#pragma once

#include "engine/edit/edit.h"

typedef struct Compressor Compressor;

/* Returns NULL on failure. Stopping accepts NULL. */
Compressor *compressor_start(Error *error);
void compressor_stop(Compressor *compressor);

/* Lends it a drafted edit, unless it is busy. It sets the `stored` of the draft's bricks. */
void compressor_offer(Compressor *compressor, const Edit *edit);

/* Takes the edit back, and waits only if work on it has begun. */
void compressor_finish(Compressor *compressor);
