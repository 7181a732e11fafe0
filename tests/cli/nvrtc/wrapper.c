/* A libnvrtc that passes each call on to the real one at REAL, but misbehaves on demand. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef int Function(void *, void *, void *, void *, void *, void *);

#define PASS_ON(name, before)                                                  \
    int name(void *a, void *b, void *c, void *d, void *e, void *f) {           \
        before;                                                                \
        return ((Function *)dlsym(dlopen(REAL, RTLD_LAZY), #name))(a, b, c, d, e, f); \
    }

static void misbehave(const char *source) {
    if (strstr(source, "// crash")) raise(SIGSEGV);
    if (!strstr(source, "// hang")) return;
    FILE *file = fopen("../hanging.tmp", "w");
    fprintf(file, "%d", getpid());
    fclose(file);
    rename("../hanging.tmp", "../hanging");
    for (;;) pause();
}

PASS_ON(nvrtcCreateProgram, misbehave(b))
PASS_ON(nvrtcVersion, )
PASS_ON(nvrtcDestroyProgram, )
PASS_ON(nvrtcCompileProgram, )
PASS_ON(nvrtcGetProgramLogSize, )
PASS_ON(nvrtcGetProgramLog, )
PASS_ON(nvrtcGetPTXSize, )

int nvrtcGetPTX(void *program, char *ptx) {
    int result = ((int (*)(void *, char *))dlsym(dlopen(REAL, RTLD_LAZY), "nvrtcGetPTX"))(program, ptx);
    if (access("../renumber", F_OK) != 0) return result;
    for (char *at = ptx; (at = strstr(at, "%rd")); at++) {
        if (at[3] == '1' || at[3] == '2') at[3] = '1' + '2' - at[3];
    }
    return result;
}
