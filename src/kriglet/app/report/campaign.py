"""The page that shows how a campaign of experiments stands."""

from itertools import combinations

import numpy as np

from kriglet.app.planning import wording
from kriglet.app.planning.plan import Plan
from kriglet.app.report import campaign_plots as plots
from kriglet.app.report.page import render
from kriglet.app.report.surface import error_surface, risk_surface, surface


def campaign_page(plan: Plan) -> str:
    """One self-contained HTML page, with the verdict first."""
    campaign = plan.campaign
    objectives, analysis = campaign.problem.objectives, campaign.analysis
    measured = [each for each in objectives if np.isfinite(analysis.results[each.name]).any()]
    return render(
        "campaign.html",
        goal=wording.goal(campaign),
        verdict=wording.verdict(plan),
        batch=wording.batch_table(plan),
        legend=wording.legend(plan),
        front=wording.best_table(campaign) if len(objectives) > 1 else None,
        responses=campaign.problem.responses,
        progress={each.name: plots.progress(plan, each) for each in measured},
        fronts=[plots.front(plan, *pair) for pair in combinations(measured, 2)],
        surfaces={name: surface(plan, name) for name in analysis.surrogates},
        errors={name: error_surface(plan, name) for name in analysis.explored},
        risk=risk_surface(plan) if analysis.is_failed.any() else None,
        notes=plan.notes,
    )
