/* The files that a worker may use, as Landlock rules. Runs before any other thread exists. */
#include "proto/containers.h"
#include "server/worker/sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Debian 12's header ends at ABI 2; the running kernel says which of these it has. */
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define ACCESS_IOCTL (UINT64_C(1) << 15)
#define NET_BIND_AND_CONNECT 3
#define SCOPE_SOCKETS_AND_SIGNALS 3

#define READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define RUN (READ | LANDLOCK_ACCESS_FS_EXECUTE)
#define DEVICE (READ | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_IOCTL | ACCESS_TRUNCATE)
#define SCRATCH                                                                                                        \
    (READ | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |           \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REFER | ACCESS_TRUNCATE)
#define OF_A_FILE (DEVICE & ~LANDLOCK_ACCESS_FS_READ_DIR) | LANDLOCK_ACCESS_FS_EXECUTE

struct ruleset {
    int fd;
    uint64_t handled;
};

/* Each is a pattern for glob(). What a machine lacks is left out. */
static const struct {
    const char *pattern;
    uint64_t access;
} system_rules[] = {
    {"{,/usr,/usr/local}/lib{,64}", READ},
    {"/usr/{,local/}share/pocl", READ},
    {"/usr/local/{nvidia,cuda}", READ},
    {"/opt/{rocm,intel}", READ},
    /* PoCL links each kernel with ld. */
    {"/usr/bin/ld{,.bfd}", RUN},
    {"/lib{,64}/ld-linux*", RUN},
    {"/etc/{ld.so.cache,OpenCL}", READ},
    {"/sys/{devices,bus,class,module,fs/cgroup,kernel/mm}", READ},
    {"/proc/{cpuinfo,meminfo,devices,modules,driver,sys/vm}", READ},
    {"/proc/self", READ},
    {"/proc/self/task", DEVICE},
    {"/dev/{null,zero,urandom,kfd,nvidiactl,nvidia-uvm,nvidia-uvm-tools,nvidia[0-9]*,dri/render*}", DEVICE},
};

static void allow(const struct ruleset *ruleset, const char *path, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {.parent_fd = open(path, O_PATH | O_CLOEXEC)};
    struct stat status;

    if (rule.parent_fd < 0)
        return;
    bool is_folder = fstat(rule.parent_fd, &status) == 0 && S_ISDIR(status.st_mode);
    rule.allowed_access = access & ruleset->handled & (is_folder ? UINT64_MAX : (OF_A_FILE));
    syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

static void for_each_match(const struct ruleset *ruleset, const char *pattern, uint64_t access,
                           void (*action)(const struct ruleset *, const char *, uint64_t))
{
    glob_t matches;

    if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &matches))
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        action(ruleset, matches.gl_pathv[i], access);
    globfree(&matches);
}

/* Only the libraries: a driver's folder, or one in LD_LIBRARY_PATH, may hold anything else too. */
static void allow_libraries_in(const struct ruleset *ruleset, const char *folder)
{
    char pattern[PATH_MAX];

    if (folder[0] == '/' && strncmp(folder, "/usr/lib/", 9) != 0 && strncmp(folder, "/lib/", 5) != 0 &&
        snprintf(pattern, sizeof pattern, "%s/{,pocl/}*.so{,.*}", folder) < (int)sizeof pattern)
        for_each_match(ruleset, pattern, READ, allow);
}

static void allow_icd_file(const struct ruleset *ruleset, const char *path, uint64_t access)
{
    char library[PATH_MAX];
    FILE *file = fopen(path, "re");

    allow(ruleset, path, access);
    if (file && fgets(library, sizeof library, file))
        allow_libraries_in(ruleset, dirname(library));
    if (file)
        fclose(file);
}

static void allow_listed_libraries(const struct ruleset *ruleset, const char *variable, bool lists_files)
{
    const char *value = getenv(variable);
    char *list = value ? strdup(value) : NULL, *rest = list;

    for (char *path; (path = strsep(&rest, ":"));)
        allow_libraries_in(ruleset, lists_files ? dirname(path) : path);
    free(list);
}

static void allow_drivers(const struct ruleset *ruleset)
{
    const char *vendors = getenv("OCL_ICD_VENDORS");
    char pattern[PATH_MAX];

    if (vendors) {
        allow(ruleset, vendors, LANDLOCK_ACCESS_FS_READ_DIR);
        for_each_match(ruleset, strstr(vendors, ".icd") ? vendors : "", READ, allow_icd_file);
    }
    snprintf(pattern, sizeof pattern, "%s/*.icd", vendors ? vendors : "/etc/OpenCL/vendors");
    for_each_match(ruleset, pattern, READ, allow_icd_file);
    allow_listed_libraries(ruleset, "OCL_ICD_VENDORS", true);
    allow_listed_libraries(ruleset, "OCL_ICD_FILENAMES", true);
    allow_listed_libraries(ruleset, "LD_LIBRARY_PATH", false);
}

int sandbox_files(const char *cache, char *const *driver_paths)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct {
        uint64_t files, network, scopes;
    } handled = {
        .files = (2 * LANDLOCK_ACCESS_FS_REFER - 1) | (abi >= 3 ? ACCESS_TRUNCATE : 0) | (abi >= 5 ? ACCESS_IOCTL : 0),
        .network = abi >= 4 ? NET_BIND_AND_CONNECT : 0,
        .scopes = abi >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    struct ruleset ruleset = {(int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), handled.files};

    if (ruleset.fd < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(system_rules); i++)
        for_each_match(&ruleset, system_rules[i].pattern, system_rules[i].access, allow);
    allow_drivers(&ruleset);
    for (; *driver_paths; driver_paths++)
        allow(&ruleset, *driver_paths, RUN);
    allow(&ruleset, ".", SCRATCH);
    allow(&ruleset, cache, SCRATCH);
    return ruleset.fd;
}
