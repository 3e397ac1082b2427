"""Write the model files that every later release must still open, with their answers.

Run it once for each new format, and never again for a format that has been released:

    PYTHONPATH=tests python tests/storage/make_fixture.py
"""

import json
from pathlib import Path

from model_zoo import ZOO, answers
from samples import houses

from kriglet.storage import FORMAT, save


def main():
    folder = Path(__file__).with_name(f"format{FORMAT}")
    folder.mkdir(exist_ok=True)
    rows = houses(6, seed=1).drop(columns="price")
    rows.loc[0, ["town", "area"]] = "Chur", None
    rows.to_csv(folder / "rows.csv", index=False)
    for name, make in ZOO.items():
        save(make(), folder / f"{name}.kriglet")
    expected = {name: answers(make(), rows).tolist() for name, make in ZOO.items()}
    (folder / "answers.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
