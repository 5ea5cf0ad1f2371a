"""What tools/check_in_guest runs inside the emulated machine, as root. The cleaner is a stand-in.

Each module here has `set_up`, which runs before each of its `check_` functions.
"""

import importlib
import logging
import sys
import traceback

print("guest checks")
logging.disable(logging.INFO)
failures = 0
for suite in sys.argv[1:] or ("camera", "virtual_camera", "service"):
    module = importlib.import_module(f"tools.guest.{suite}")
    for name, check in vars(module).items():
        if name.startswith("check_"):
            try:
                module.set_up()
                remark = check()
                print(f"ok    {name[6:].replace('_', ' ')}", f"({remark})" if remark else "")
            except Exception:
                failures += 1
                print(f"FAIL  {name}\n{traceback.format_exc()}")
print(f"{failures} failed" if failures else "all guest checks passed")
