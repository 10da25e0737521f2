"""Worker processes for independent runs."""

import os
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import loky
from tqdm import tqdm

_JOBS_PER_GPU = 4
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def default_jobs(threads: int) -> int:
    """As many workers as this process's cores have room for; fewer where they would share a GPU's memory."""
    jobs = max(1, int(loky.cpu_count(only_physical_cores=True)) // threads)
    has_gpu = os.path.exists("/dev/nvidiactl") and os.environ.get("CUDA_VISIBLE_DEVICES") != ""
    return min(jobs, _JOBS_PER_GPU) if has_gpu else jobs


@contextmanager
def workers(jobs: int, threads: int) -> Iterator[Executor]:
    """Fresh processes, which need no `__main__` guard in a script and leave the caller's torch untouched.

    A run's last digits depend on its number of threads, so that is fixed and never follows `jobs`.
    """
    environment = dict.fromkeys(_THREAD_SETTINGS, str(threads))
    pool = loky.ProcessPoolExecutor(jobs, initializer=_start, initargs=(os.getpid(),), env=environment)
    try:
        with warnings.catch_warnings():  # loky renews a worker that has grown, as one does in any larger run
            warnings.filterwarnings("ignore", "A worker was restarted")
            yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed worker would leak
    threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()
    import lightning_sva.runs.training  # noqa: F401  (seconds, which all workers now spend at once)


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
