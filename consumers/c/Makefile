# make JCUHASH=<the folder that `make dist` filled>

CPPFLAGS += -I$(JCUHASH)/include
LDFLAGS += -L$(JCUHASH) -Wl,-rpath,$(JCUHASH)
LDLIBS += -ljcuhash

main: main.c
