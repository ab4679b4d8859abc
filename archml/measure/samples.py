"""From tables of measured points to what a model may learn from and be tested on."""

import pandas as pd


def usable(
    design: pd.DataFrame, test: pd.DataFrame, parameters: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Without failures, replicates, and test points that the design has too.

    The simulator repeats to the cycle, so a point met twice would be predicted from itself.
    """
    both = pd.concat({"train": design, "test": test})
    kept = both[both["failure"] == ""].drop_duplicates(parameters)
    role = kept.index.get_level_values(0)
    return kept[role == "train"].reset_index(drop=True), kept[role == "test"].reset_index(drop=True)


def failure_summary(points: pd.DataFrame) -> list[dict[str, object]]:
    """For each cause, how many points it struck and the detail of the first."""
    failed = points[points["failure"] != ""].groupby("failure")["detail"]
    return [
        {"cause": cause, "points": len(details), "example": details.iloc[0]}
        for cause, details in failed
    ]
