import ml_dtypes
import nnef
import numpy as np
import pytest
import torch
from conftest import SMALL, posescope
from safetensors.torch import load_file, save_file

TYPES = ["float32", "float16", "bfloat16", "float64"] + [f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)]


def dtype_of(name):
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


@pytest.mark.parametrize("name", TYPES)
def test_what_they_write_is_read(name, tmp_path):
    exact = np.arange(24, dtype=np.float32).reshape(2, 3, 4) - (0 if name.startswith("u") else 9)
    array = exact.astype(dtype_of(name))
    exact.tofile(tmp_path / "exact.raw")
    np.save(tmp_path / "fortran.npy", np.asfortranarray(array))
    save_file({"t": torch.from_numpy(exact).to(getattr(torch, name))}, tmp_path / "t.safetensors", {"a": "b"})
    for version in (1, 2, 3):
        with open(tmp_path / f"v{version}.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
    if name != "bfloat16":
        np.save(tmp_path / "big.npy", array.astype(array.dtype.newbyteorder(">")))
        with open(tmp_path / "t.dat", "wb") as file:
            nnef.write_tensor(file, array)
    for path in set(tmp_path.iterdir()) - {tmp_path / "exact.raw"}:
        assert "24 match, 0 mismatch" in posescope(
            "diff", path, tmp_path / "exact.raw", "--type", "f32", "--shape", "2,3,4"
        )
        assert f"type:   {name}\n" in posescope("inspect", path)


@pytest.mark.parametrize("name", TYPES)
def test_what_is_written_they_read(name, tmp_path):
    """The network's input is written back, so the right values are known."""
    exact = (
        np.random.default_rng(0).integers(0 if name.startswith("u") else -100, 100, (1, 3, 64, 48)).astype(np.float32)
    )
    np.save(tmp_path / "in.npy", exact)
    for extension in ("npy", "dat", "safetensors", "raw"):
        options = ["--tensor", "pixel_values", "--format", extension, "--output-type", name]
        posescope("infer", SMALL[0], "--input", tmp_path / "in.npy", "--output", tmp_path, *options)
    from_numpy = np.load(tmp_path / "pixel_values.npy")
    from_safetensors = load_file(tmp_path / "pixel_values.safetensors")["pixel_values"]
    with open(tmp_path / "pixel_values.dat", "rb") as file:
        from_nnef = nnef.read_tensor(file)
    assert from_numpy.dtype == ("V2" if name == "bfloat16" else name)
    assert from_nnef.dtype == ("float32" if name == "bfloat16" else name)
    assert from_safetensors.dtype == getattr(torch, name)
    raw = np.fromfile(tmp_path / "pixel_values.raw", dtype_of(name)).reshape(exact.shape)
    for got in (from_numpy.view(dtype_of(name)), from_nnef, from_safetensors.float().numpy(), raw):
        np.testing.assert_array_equal(got.astype(np.float32), exact, strict=True)
