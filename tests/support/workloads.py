"""Code for a kernel to run, with a known effect on memory."""

MIB = 2**20
GIB = 2**30

# MAP_POPULATE fills memory in one call, where the guest kernel's page faults would be slow.
HELPERS = """
import mmap, os, signal, subprocess, sys, time

def allocate(mebibytes):
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE
    return mmap.mmap(-1, int(mebibytes * 2**20), flags=flags)

def reserve_and_fill(mebibytes):
    '''The allocation check lets this pass, since it cannot tell that the memory will be used.'''
    block = mmap.mmap(-1, int(mebibytes * 2**20) + 4096, flags=mmap.MAP_PRIVATE)
    block[::4096] = bytes(len(range(0, len(block), 4096)))
    return block

def grow(held, rate, until=10**6, take=allocate):
    '''Takes `rate` MiB a second, in steps of at most 10 ms, up to `until` MiB.'''
    due, taken, step = time.monotonic(), 0, max(rate / 100, 1)
    while taken < until:
        held.append(take(step))
        taken += step
        # After a stall of the machine it does not sprint to catch up.
        due = max(due + step / rate, time.monotonic() - 0.03)
        time.sleep(max(due - time.monotonic(), 0))

def fork(work=lambda: None):
    '''Forks a child that holds the result of `work`, and returns its PID once it does.'''
    ready, report = os.pipe()
    pid = os.fork()
    if pid == 0:
        held = work()
        os.write(report, b"!")
        time.sleep(600)
        os._exit(0)
    os.close(report)
    os.read(ready, 1)
    os.close(ready)
    return pid

def orphan(mebibytes):
    '''Starts a program that has left our session and lost its parent before anyone can look.'''
    code = (
        "import mmap, os, time\\n"
        "if os.fork(): os._exit(0)\\n"
        "os.setsid()\\n"
        f"held = mmap.mmap(-1, {mebibytes} << 20, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)\\n"
        "print(os.getpid(), flush=True)\\n"
        "time.sleep(600)"
    )
    parent = subprocess.Popen([sys.executable, "-S", "-c", code], stdout=subprocess.PIPE)
    parent.wait()
    return int(parent.stdout.readline())
"""
R_KERNEL = ["R", "--slave", "-e", "IRkernel::main()", "--args", "{connection_file}"]
