import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore::hakari.InputWarning", "ignore::hakari.FitWarning")
def test_the_examples_of_the_python_page_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec("\n".join(examples), names)  # noqa: S102
    assert names["attempt"].theta == pytest.approx(1, abs=0.3)
