"""Walmart's holiday quarter from 21 months of weekly sales, beside repeating last year."""

import pandas as pd
from harness import DATA, Result, at_most, between
from tables import coverage, rmse

from kriglet import GaussianProcess

START, END = "2011-11-01", "2012-01-31"


def run() -> list[Result]:
    table = pd.read_csv(DATA / "further" / "series" / "walmart.csv.gz", parse_dates=["date"])
    table["last_year"] = table.groupby("store").sales.shift(52)
    train, test = table[table.date < START], table[table.date.between(START, END)]
    model = GaussianProcess(holidays="US").fit(train[["store", "date"]], train.sales)
    belief, y = model.predict_distribution(test[["store", "date"]]), test.sales.to_numpy()
    ours, naive = rmse(belief.mean, y), rmse(test.last_year.to_numpy(), y)
    note, fair = f"{ours:,.0f} against {naive:,.0f}", between(89, 99)
    return [
        Result("Walmart: RMSE over last year's", ours / naive, at_most(1), at_most(0.95), note),
        Result("Walmart: coverage, %", coverage(belief, y), fair, fair),
    ]
