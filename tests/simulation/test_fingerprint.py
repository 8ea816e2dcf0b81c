import pytest

from calib import Design, PlattScaling
from calib.simulation import as_method
from calib.simulation.fingerprint import Fingerprinter

MINE = """
    import os
    def fit(scores, outcomes):
        from tools import shrink
        return lambda q: shrink.by(q, float(os.environ.get("CALIB_TEST_PULL", 0)))
"""


@pytest.fixture
def fingerprint(here):
    here("mine.py", MINE)
    here("tools/__init__.py", "")
    here("tools/shrink.py", "from .constants import HALF\ndef by(q, pull): return q + pull * (HALF - q)")
    here("tools/constants.py", "HALF = 0.5")
    here("unrelated.py", "")
    return lambda: Fingerprinter()(as_method("mine.py:fit"))


@pytest.mark.parametrize("file", ["mine.py", "tools/__init__.py", "tools/shrink.py", "tools/constants.py"])
def test_any_file_that_a_calibrator_imports_is_in_its_fingerprint(fingerprint, here, tmp_path, file):
    before = fingerprint()
    here("unrelated.py", "x = 1")
    assert fingerprint() == before
    assert before.foreign
    assert before.certain
    here(file, (tmp_path / file).read_text() + "\nx = 1\n")
    assert fingerprint().digest != before.digest


def test_an_environment_variable_that_it_names_counts_for_reuse_but_not_as_code(fingerprint, monkeypatch):
    before = fingerprint()
    monkeypatch.setenv("CALIB_TEST_PULL", "0.1")
    assert fingerprint().digest != before.digest
    assert fingerprint().code == before.code


@pytest.mark.parametrize(
    "line",
    [
        "open('half.txt').read()",
        "np.loadtxt('h')",
        "importlib.import_module('h')",
        "hydra.utils.get_method(name)",
        "Booster(model_file='prior.bin')",
        "Booster(Path(__file__).with_name(name))",
        "sys.path.append('lib'); import helper",
    ],
)
def test_code_that_reads_what_its_source_does_not_show_is_never_reused(fingerprint, here, line):
    here("prior.bin", "")
    here("tools/constants.py", f"HALF = {line}")
    assert not fingerprint().certain


def test_a_file_or_a_module_that_a_setting_names_counts(here):
    here("takes.py", "def fit(scores, outcomes, extra): pass")
    here("post.py", "def f(p): return p")
    here("prior.bin", "")
    assert not Fingerprinter()(as_method("takes.fit", {"extra": "prior.bin"})).certain
    before = Fingerprinter()(as_method("takes.fit", {"extra": "post.f"}))
    here("post.py", "def f(p): return p / 2")
    assert before.certain
    assert Fingerprinter()(as_method("takes.fit", {"extra": "post.f"})).digest != before.digest


def test_a_designs_function_is_followed_and_a_lambda_is_never_reused(here):
    here("truth.py", "def curve(q): return q")
    spec = {"scores": {"name": "uniform"}, "curve": {"name": "function", "target": "truth.curve"}}
    before = Fingerprinter()(Design(**spec))
    here("truth.py", "def curve(q): return q * q")
    assert Fingerprinter()(Design(**spec)).digest != before.digest
    assert not Fingerprinter()(Design(scores={"name": "uniform"}, curve=lambda q: q)).certain


def test_our_own_calibrators_are_not_foreign():
    assert Fingerprinter()(PlattScaling())[2:] == (False, True)


def test_settings_that_a_subclass_keeps_outside_its_fields_count(here):
    here("plain.py", "import calib\nclass Pulled(calib.PlattScaling):\n    def __init__(self, pull): self.pull = pull")
    first, second = (Fingerprinter()(as_method("plain.Pulled", {"pull": pull})) for pull in (0.0, 0.9))
    assert first.digest != second.digest


def test_an_installed_helper_counts_though_its_version_stays(here, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(here("site-packages/helperlib/__init__.py", "HALF = 0.5").parents[1])
    here("uses.py", "import helperlib\ndef fit(scores, outcomes): return lambda q: q * helperlib.HALF")
    before = Fingerprinter()(as_method("uses.fit"))
    here("site-packages/helperlib/__init__.py", "HALF = 0.6")
    assert Fingerprinter()(as_method("uses.fit")).digest != before.digest


@pytest.mark.parametrize("code", ["try: import absent\nexcept ImportError: pass", "open('fits.log', 'a').write('x')"])
def test_an_absent_optional_import_or_a_log_does_not_stop_reuse(fingerprint, here, code):
    here("fits.log", "")
    here("tools/constants.py", code)
    assert fingerprint().certain
