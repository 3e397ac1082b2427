"""Draw the pictures that the tutorials' own code saves."""

import contextlib
import re
from pathlib import Path

images = Path(__file__).resolve().parent
for name in ("forecast.md", "map.md", "simulator.md"):
    page, names = (images.parent / "tutorials" / name).read_text(encoding="utf-8"), {}
    with contextlib.chdir(images):
        for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            exec(block, names)
