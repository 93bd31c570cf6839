import pytest

from evalgui.data.roles import Roles
from evalgui.readers.pipeline import read_dataset
from tests.readers.samples import assert_datasets_equal, to_file_bytes


@pytest.fixture
def reader(tmp_path):
    """A function that writes each argument to a file and reads the files as one dataset.

    `names` gives the file stems; other keywords are fields of `Roles`. The function also asserts
    that reading again with the resolved roles gives an equal dataset.
    """

    def read_contents(*contents, names="abcdef", **roles):
        paths = [tmp_path / f"{name}.csv" for name in names[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(to_file_bytes(content))
        dataset = read_dataset(paths, Roles(**roles))
        reloaded = read_dataset(paths, dataset.roles)
        assert_datasets_equal(reloaded, dataset)
        assert reloaded.roles == dataset.roles
        assert [model.name for model in reloaded.models] == [model.name for model in dataset.models]
        return dataset

    return read_contents
