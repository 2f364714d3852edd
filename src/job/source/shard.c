#include "job/source/shard.h"

#include "core/index.h"
#include "job/source/archive/names.h"
#include "os/files.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHARDS = 1000000 };

// The number that `text` starts with, or -1.
static int leading_number(const char *text, const char **end) {
    size_t digits = strspn(text, "0123456789");
    *end = text + digits;
    return digits == 0 || digits > 9 ? -1 : (int)strtol(text, NULL, 10);
}

static int variable(const char *name) {
    const char *value = getenv(name), *end = "";
    int number = value ? leading_number(value, &end) : -1;
    return *end ? -1 : number;
}

// Slurm gives a batch script the variables of task 0, though no other task runs that script.
static bool in_batch_script(void) {
    return getenv("SLURMD_NODENAME") && !getenv("SLURM_STEP_ID") && variable("SLURM_PROCID") == 0;
}

// MPI comes first: an mpirun inside a Slurm job inherits Slurm's variables.
static bool read_rank(ip_shard *shard) {
    static const struct {
        const char *rank, *size, *local_rank;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
        {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
        {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
    };
    for (size_t i = 0; i < IP_COUNT_OF(launchers); i++) {
        if (variable(launchers[i].rank) < 0 || variable(launchers[i].size) < 0)
            continue;
        if (strcmp(launchers[i].rank, "SLURM_PROCID") == 0 && in_batch_script())
            break;
        shard->index = variable(launchers[i].rank);
        shard->count = variable(launchers[i].size);
        shard->local_rank = variable(launchers[i].local_rank);
        if (shard->local_rank < 0)
            shard->local_rank = variable("SLURM_LOCALID"); // srun --mpi=pmi2
        return true;
    }
    return in_batch_script();
}

// torchrun starts its ranks inside whatever started it. Where each machine has a torchrun to itself, their ranks
// multiply.
static bool read_torchrun(ip_shard *shard) {
    int rank = variable("RANK"), size = variable("WORLD_SIZE"), local_rank = variable("LOCAL_RANK");
    if (rank < 0 || size < 0 || local_rank < 0)
        return false;
    bool stands_alone =
        variable("GROUP_WORLD_SIZE") == 1 && rank < size && size <= MOST_SHARDS / ip_max(shard->count, 1);
    shard->index = stands_alone ? shard->index * size + rank : rank;
    shard->count = stands_alone ? shard->count * size : size;
    shard->local_rank = local_rank;
    return true;
}

// Each element of a job array has the same number of tasks.
static bool add_array_position(ip_shard *shard, ip_error *error) {
    int first = ip_max(variable("SLURM_ARRAY_TASK_MIN"), 0), last = variable("SLURM_ARRAY_TASK_MAX");
    int step = ip_max(variable("SLURM_ARRAY_TASK_STEP"), 1), count = variable("SLURM_ARRAY_TASK_COUNT");
    int offset = variable("SLURM_ARRAY_TASK_ID") - first;
    // For a list such as 0,2,4,6 Slurm gives a step of 1.
    if (step == 1 && count > 1 && last > first && (last - first) % (count - 1) == 0)
        step = (last - first) / (count - 1);
    int spanned = last < 0 ? count : (last - first) / step + 1;
    if (spanned < 1 || (count >= 0 && count != spanned) || offset < 0 || offset % step || offset / step >= spanned)
        return ip_fail(error, IP_ERROR_USAGE,
                       "--shard auto needs a job array with evenly spaced indices, such as 0-7; or use --shard I/N");
    if ((int64_t)spanned * shard->count > MOST_SHARDS)
        return ip_fail(error, IP_ERROR_USAGE, "--shard auto found more than %d processes", MOST_SHARDS);
    shard->index += offset / step * shard->count;
    shard->count *= spanned;
    return true;
}

static bool read_environment(ip_shard *shard, ip_error *error) {
    bool ranked = read_rank(shard);
    ranked = (shard->index < shard->count && read_torchrun(shard)) || ranked;
    if (shard->index >= shard->count || shard->count > MOST_SHARDS)
        return ip_fail(error, IP_ERROR_USAGE, "--shard auto found the impossible rank %d of %d", shard->index,
                       shard->count);
    if (variable("SLURM_ARRAY_TASK_ID") >= 0)
        return add_array_position(shard, error);
    return ranked || ip_fail(error, IP_ERROR_USAGE,
                             "--shard auto found no rank from Slurm, Open MPI, MPICH or torchrun; start imgpipe with "
                             "one of them, or use --shard I/N");
}

bool ip_shard_parse(const char *text, ip_shard *shard, ip_error *error) {
    *shard = (ip_shard){.given = text != NULL, .count = 1, .local_rank = -1};
    if (!text)
        return true;
    if (strcmp(text, "auto") == 0)
        return read_environment(shard, error);
    const char *end;
    int index = leading_number(text, &end);
    int count = *end == '/' ? leading_number(end + 1, &end) : -1;
    if (*end || index < 0 || index >= count || count > MOST_SHARDS)
        return ip_fail(error, IP_ERROR_USAGE,
                       "--shard takes auto or I/N, with I from 0 to N-1 and N at most %d, not '%s'", MOST_SHARDS,
                       ip_shown(text).text);
    shard->index = index;
    shard->count = count;
    return true;
}

// Archives are too few for a hash to spread them evenly, so they take turns. One that is missing keeps its turn.
void ip_shard_deal(const ip_shard *shard, ip_inputs *inputs) {
    uint64_t archives = 0;
    for (size_t i = 0; shard->count > 1 && i < inputs->count; i++) {
        ip_input *input = &inputs->items[i];
        uint64_t lot = ip_archive_kind_of(input->relative) ? archives++ : ip_hash_name(input->relative);
        input->foreign = lot % (uint64_t)shard->count != (uint64_t)shard->index;
    }
}

const char *ip_shard_path(const ip_shard *shard, const char *path, ip_arena *arena) {
    if (!shard->given)
        return path;
    const char *base = ip_base_name(path), *suffix = strrchr(base, '.');
    if (!suffix || suffix == base)
        suffix = base + strlen(base);
    size_t size = strlen(path) + sizeof ".1000000-of-1000000";
    char *result = ip_arena_take(arena, size);
    if (result)
        snprintf(result, size, "%.*s.%d-of-%d%s", (int)(suffix - path), path, shard->index, shard->count, suffix);
    return result;
}
