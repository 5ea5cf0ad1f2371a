"""The library inside another program."""

import json
import subprocess
import sys

HOST = """
import gc, json, locale, logging, os, random, signal, sys, threading, numpy

def settings():
    return {
        "environment": dict(os.environ),
        "blocked modules": [name for name, module in sys.modules.items() if module is None],
        "path": list(sys.path),
        "logging": [logging.root.level, len(logging.root.handlers), logging.root.manager.disable],
        "signals": [repr(signal.getsignal(number)) for number in signal.valid_signals()],
        "random": [random.getstate(), numpy.random.get_state()[1].tolist()],
        "numpy": [numpy.geterr(), float(numpy.float32(1e-40) * numpy.float32(0.5))],
        "interpreter": [sys.getswitchinterval(), gc.isenabled(), repr(sys.excepthook)],
        "others": [locale.setlocale(locale.LC_ALL), os.getcwd(), threading.active_count()],
    }

def loaded():
    return sorted({"torch", "av", "PyQt6", "cv2", "openvino", "numba"} & set(sys.modules))

before = settings()
import endostream
on_import = loaded()
endostream.Cleaner(backend="openvino")(numpy.zeros((64, 64, 3), "u1"))
changed = [name for name, value in settings().items() if value != before[name]]
print(json.dumps([on_import, loaded(), changed]))
"""


def test_it_loads_only_what_it_needs_and_changes_no_global_setting():
    done = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == [[], ["numba", "openvino"], []]
