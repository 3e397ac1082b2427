"""The page that shows how a campaign of experiments stands."""

from itertools import combinations

from kriglet.app.planning import wording
from kriglet.app.planning.plan import Plan
from kriglet.app.report import campaign_plots as plots
from kriglet.app.report.page import render
from kriglet.app.report.surface import surface


def campaign_page(plan: Plan) -> str:
    """One self-contained HTML page, with the verdict first."""
    campaign = plan.campaign
    objectives, evidence = campaign.brief.objectives, campaign.evidence
    measured = [each for each in objectives if campaign.brief.runs[each.name].notna().any()]
    return render(
        "campaign.html",
        goal=wording.goal(campaign),
        verdict=wording.verdict(plan),
        batch=wording.batch_table(plan),
        legend=wording.LEGEND if evidence.objectives else "",
        best=wording.best_table(campaign),
        is_front=len(objectives) > 1,
        responses=campaign.brief.responses,
        progress={each.name: plots.progress(plan, each) for each in measured},
        fronts=[plots.front(plan, *pair) for pair in combinations(measured, 2)],
        surfaces={name: surface(plan, name) for name in evidence.posteriors},
        notes=plan.notes,
    )
