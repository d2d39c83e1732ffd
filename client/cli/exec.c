/* Runs a program with telecl's driver as its only one. */
#include "client/cli/command.h"
#include "client/cli/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The driver lies beside the library, installed or not. */
static char *find_driver(void)
{
    Dl_info library;

    if (!dladdr(telecl_version(), &library))
        die(OUTCOME_FAILED, "cannot tell where libtelecl is");
    char *copy = allocated(strdup(library.dli_fname)), *path = text_of("%s/libtelecl-icd.so", dirname(copy));
    char *driver = realpath(path, NULL);
    if (!driver)
        die(OUTCOME_FAILED, "%s: %s", path, strerror(errno));
    free(copy);
    free(path);
    return driver;
}

int command_exec(const struct invocation *invocation)
{
    char *driver = find_driver(), *const *words = invocation->operands.items;
    char *url = telecl_server_url(&invocation->options);
    const char *known = getenv("TELECL_URL");

    if (!url)
        die_of_library();
    /* With no scheme, the driver finds out by itself whether the user's own daemon has TLS. */
    setenv("TELECL_URL",
           invocation->options.url ? invocation->options.url
           : known && known[0]     ? known
                                   : "127.0.0.1",
           true);
    /* ocl-icd takes a library in the first. The Khronos and CUDA loaders find no folder there, and read the second. */
    setenv("OCL_ICD_VENDORS", driver, true);
    setenv("OCL_ICD_FILENAMES", driver, true);
    free(driver);
    free(url);
    execvp(words[0], words);
    die(errno == ENOENT ? OUTCOME_NO_PROGRAM : OUTCOME_CANNOT_EXECUTE, "%s: %s", words[0], strerror(errno));
}
