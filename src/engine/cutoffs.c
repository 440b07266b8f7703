#include "engine/cutoffs.h"

#include <search.h>
#include <stdlib.h>

static int compare_subjects(const void *first, const void *second)
{
    const Bytes a = ((const Cutoff *)first)->subject;
    const Bytes b = ((const Cutoff *)second)->subject;
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return memcmp(a.data, b.data, a.size);
}

static Cutoff *find(Cutoffs *cutoffs, Bytes subject)
{
    Cutoff **node = tfind(&(Cutoff){.subject = subject}, &cutoffs->by_subject, compare_subjects);
    return node ? *node : NULL;
}

/* The subject's bytes follow the Cutoff in one allocation. */
static Cutoff *add(Cutoffs *cutoffs, Bytes subject)
{
    Cutoff *added = malloc(sizeof *added + subject.size);
    if (!added)
        return NULL;
    *added = (Cutoff){.subject = {memcpy(added + 1, subject.data, subject.size), subject.size}};
    if (tsearch(added, &cutoffs->by_subject, compare_subjects))
        return added;
    free(added);
    return NULL;
}

int64_t cutoffs_find(Cutoffs *cutoffs, Bytes subject)
{
    pthread_mutex_lock(&cutoffs->lock);
    const Cutoff *known = find(cutoffs, subject);
    const int64_t time = known ? known->time : 0;
    pthread_mutex_unlock(&cutoffs->lock);
    return time;
}

bool cutoffs_raise(Cutoffs *cutoffs, Cutoff cutoff)
{
    pthread_mutex_lock(&cutoffs->lock);
    Cutoff *known = find(cutoffs, cutoff.subject);
    if (!known)
        known = add(cutoffs, cutoff.subject);
    if (known && known->time < cutoff.time) {
        known->time = cutoff.time;
        cutoffs->changes++;
    }
    pthread_mutex_unlock(&cutoffs->lock);
    return known != NULL;
}

void cutoffs_free(Cutoffs *cutoffs)
{
    tdestroy(cutoffs->by_subject, free);
}
