/* global data, node, showSummary, showTimeline, showFlame, showSites, showDetails */

showSummary();
showDetails();
if (data.metrics.length) {
  showSites();
  showFlame();
} else {
  node("#flame", HTMLElement).hidden = node("#sites", HTMLElement).hidden = true;
}
showTimeline();
