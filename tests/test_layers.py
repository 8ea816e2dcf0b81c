import ast
import functools
import subprocess
import sys

import yaml

LAYERS = [
    {"errors"},
    {"numerics", "atomic", "loading", "strict_json"},
    {"maps", "inputs"},
    {"sample"},
    {"designs", "calibrators"},
    {"measures"},
    {"simulation"},
    {"gates"},
    {"report"},
    {"checking", "files"},
    {"practice"},
    {"cli", "testing"},
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
# They bear on no result, or only name what a stage lists.
UNLISTED = (
    "calib/__init__.py",
    "calib/atomic.py",
    "calib/errors.py",
    "calib/cli",
    "studies/choices.py",
    "studies/folder.py",
)


@functools.cache
def imported(path):
    names = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def test_a_layer_imports_only_those_before_it(root):
    wrong = []
    for path in (root / "calib").rglob("*.py"):
        own = path.relative_to(root / "calib").parts[0].removesuffix(".py")
        for name in imported(path):
            package, _, rest = name.partition(".")
            other = rest.partition(".")[0]
            upward = package == "calib" and other != own and RANK.get(other, RANK["__init__"]) >= RANK[own]
            if package in ("studies", "hydra", "omegaconf") or (upward and own not in ("__init__", "__main__")):
                wrong.append(f"{path.relative_to(root)} imports {name}")
    assert not wrong


def source_of(name, root):
    """The file of the module that holds this dotted name, if it is ours."""
    parts = name.split(".")
    for path in (
        "/".join(parts[:length]) + end for length in range(len(parts), 0, -1) for end in (".py", "/__init__.py")
    ):
        if (root / path).is_file():
            return path
    return None


def test_each_stage_lists_all_that_its_code_imports(root):
    for name, stage in yaml.safe_load((root / "dvc.yaml").read_text(encoding="utf-8"))["stages"].items():
        listed = [root / path for path in stage["deps"]]
        code = [file for path in listed for file in (path, *path.rglob("*.py")) if file.suffix == ".py"]
        used = {source_of(dotted, root) for file in code for dotted in imported(file)} - {None}
        assert not {path for path in used if not path.startswith((*stage["deps"], *UNLISTED))}, name


def test_importing_calib_loads_nothing_heavy():
    heavy = ["matplotlib", "sklearn", "dask", "distributed", "pandas", "hydra", "scipy.stats", "duckdb"]
    code = f"import sys, calib, calib.simulation; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
