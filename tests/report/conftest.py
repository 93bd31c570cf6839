import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def english_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "en")


@pytest.fixture
def table():
    rng = np.random.default_rng(3)
    is_fraud = rng.random(300) < 0.3
    columns = {
        name: (1 / (1 + np.exp(-rng.normal(separation * (is_fraud - 0.6))))).round(4)
        for name, separation in (("forest", 2.4), ("boost", 1.2))
    }
    return pd.DataFrame(
        {
            "id": [f"patient-{7000 + row_index}" for row_index in range(300)],
            "y_true": np.where(is_fraud, "fraud", "ok"),
            **columns,
            "importance": rng.integers(1, 9, 300) / 4,
            "site": rng.choice(["north", "south"], 300),
        }
    )


@pytest.fixture
def csv_path(table, tmp_path):
    path = tmp_path / "private folder" / "scores.csv"
    path.parent.mkdir()
    table.to_csv(path, index=False)
    return path
