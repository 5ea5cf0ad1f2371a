"""`endostream train` as one of a team, which notes what it was fed and what it ended with."""

import json
import os
import sys
from pathlib import Path

from endostream.cli import main
from endostream.training import trainer

sound, fed, held = trainer.stage_loss, [], []


def noting(networks, batch, *rest):
    fed.append(int(batch["reduced"].sum()))
    held[:] = networks.parameters()
    return sound(networks, batch, *rest)


trainer.stage_loss = noting
status = main(sys.argv[1:])
notes = {"fed": fed, "ended": [part.detach().square().sum().item() for part in held]}
Path(f"rank{os.environ['RANK']}.json").write_text(json.dumps(notes))
sys.exit(status)
