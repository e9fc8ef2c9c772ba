package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
)

const (
	planLabel   = "pawl-plan"
	readIssues  = "Issues: read"
	writeIssues = "Issues: write"
)

func issueOf(i *gh.Issue) forge.Issue {
	return forge.Issue{
		Number: i.GetNumber(), URL: i.GetHTMLURL(), Author: i.GetUser().GetLogin(), Title: i.GetTitle(), Body: i.GetBody(), Open: i.GetState() == "open",
	}
}

// Issue implements forge.Tracker.
func (c *Client) Issue(ctx context.Context, number int) (forge.Issue, error) {
	found, _, err := c.rest.Issues.Get(ctx, c.Owner, c.Name, number)
	if err != nil {
		return forge.Issue{}, c.explain(action{fmt.Sprintf("read issue #%d", number), readIssues}, err)
	}
	if found.IsPullRequest() {
		return forge.Issue{}, fmt.Errorf("#%d is a pull request; name an issue", number)
	}
	return issueOf(found), nil
}

func (c *Client) issues(ctx context.Context, filter gh.IssueListByRepoOptions) (issues []forge.Issue, _ error) {
	filter.Sort, filter.Direction, filter.ListOptions.PerPage = "created", "asc", pageSize
	for found, err := range c.rest.Issues.ListByRepoIter(ctx, c.Owner, c.Name, &filter) {
		if err != nil {
			return nil, c.explain(action{"list issues", readIssues}, err)
		}
		if !found.IsPullRequest() {
			issues = append(issues, issueOf(found))
		}
	}
	return issues, nil
}

// Labelled implements forge.Tracker.
func (c *Client) Labelled(ctx context.Context, label string) ([]forge.Issue, error) {
	return c.issues(ctx, gh.IssueListByRepoOptions{State: "open", Labels: []string{label}})
}

// FindIssue implements forge.Tracker. It does not use search, whose index lags. GitHub silently drops the label
// of an account without push access, so our own issues are looked through as well.
func (c *Client) FindIssue(ctx context.Context, marker string) (*forge.Issue, error) {
	among := func(filter gh.IssueListByRepoOptions) (*forge.Issue, error) {
		issues, err := c.issues(ctx, filter)
		for _, issue := range issues {
			if strings.HasPrefix(issue.Body, marker) {
				return &issue, nil
			}
		}
		return nil, err
	}
	if issue, err := among(gh.IssueListByRepoOptions{State: "all", Labels: []string{planLabel}}); issue != nil || err != nil {
		return issue, err
	}
	user, _, err := c.rest.Users.Get(ctx, "")
	if answered(err, http.StatusForbidden) { // An app's token belongs to no user.
		return nil, nil
	} else if err != nil {
		return nil, c.explain(action{"find out whose token this is", "Metadata: read"}, err)
	}
	return among(gh.IssueListByRepoOptions{State: "all", Creator: user.GetLogin()})
}

// File implements forge.Tracker.
func (c *Client) File(ctx context.Context, title, body string) (*forge.Issue, error) {
	made, _, err := c.rest.Issues.Create(ctx, c.Owner, c.Name, gh.CreateIssueRequest{Title: title, Body: &body, Labels: []string{planLabel}})
	if err != nil {
		return nil, c.explain(action{"file an issue", writeIssues}, err)
	}
	return new(issueOf(made)), nil
}

// Rewrite implements forge.Tracker.
func (c *Client) Rewrite(ctx context.Context, number int, title, body string) error {
	_, _, err := c.rest.Issues.Update(ctx, c.Owner, c.Name, number, gh.UpdateIssueRequest{Title: &title, Body: &body})
	return c.explain(action{fmt.Sprintf("edit issue #%d", number), writeIssues}, err)
}
