package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
)

// variables are those of all our GraphQL requests. REST can neither resolve a thread nor end a draft.
type variables struct {
	ID    string `json:"id"`
	After string `json:"after,omitempty"`
	Body  string `json:"body,omitempty"`
}

func (c *Client) graphQL(ctx context.Context, a action, query string, with variables, data any) error {
	// Enterprise Server has REST under /api/v3, and GraphQL at /api/graphql.
	request, err := c.rest.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(c.api, "v3/")+"graphql", struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, with})
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: data}
	if _, err := c.rest.Do(request, &answer); err != nil || len(answer.Errors) == 0 {
		return c.explain(a, err)
	}
	first := answer.Errors[0]
	if first.Type == "FORBIDDEN" || first.Type == "INSUFFICIENT_SCOPES" || first.Type == "NOT_FOUND" {
		first.Message += "; " + c.needs(a)
	}
	return fmt.Errorf("cannot %s: GitHub answers: %s", a.what, first.Message)
}

type page[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

type comment struct {
	ID, Body, State string
	ViewerDidAuthor bool
	Author          struct {
		Login string
		Kind  string `json:"__typename"`
	}
}

type thread struct {
	ID, Path   string
	Line       int
	IsResolved bool
	Comments   page[comment]
}

const (
	pageInfo      = `pageInfo { hasNextPage endCursor }`
	commentFields = `{ nodes { id body state viewerDidAuthor author { login __typename } } ` + pageInfo + ` }`
	threadsQuery  = `query($id: ID!, $after: String) { node(id: $id) { ... on PullRequest { reviewThreads(first: 50, after: $after) {
		nodes { id path line isResolved comments(first: 50) ` + commentFields + ` } ` + pageInfo + ` } } } }`
	commentsQuery = `query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread {
		comments(first: 100, after: $after) ` + commentFields + ` } } }`
)

// OpenThreads implements forge.Forge.
func (c *Client) OpenThreads(ctx context.Context, pull *forge.Pull) (open []forge.Thread, _ error) {
	for with := (variables{ID: pull.ID}); ; {
		var data struct {
			Node struct{ ReviewThreads page[thread] }
		}
		if err := c.graphQL(ctx, action{"list review threads", readPulls}, threadsQuery, with, &data); err != nil {
			return nil, err
		}
		threads := data.Node.ReviewThreads
		for _, t := range threads.Nodes {
			if t.IsResolved {
				continue
			}
			comments, err := c.comments(ctx, t)
			if err != nil {
				return nil, err
			}
			open = append(open, forge.Thread{ID: t.ID, Path: t.Path, Line: t.Line, Comments: comments})
		}
		if with.After = threads.PageInfo.EndCursor; !threads.PageInfo.HasNextPage {
			return open, nil
		}
	}
}

func (c *Client) comments(ctx context.Context, t thread) (all []forge.Comment, _ error) {
	for comments := t.Comments; ; {
		for _, said := range comments.Nodes {
			if said.Author.Kind == "Bot" { // Without the suffix that REST gives it, it could be taken for a person of that name.
				said.Author.Login += "[bot]"
			}
			if said.State != "PENDING" { // GitHub shows us our own review before it is submitted.
				all = append(all, forge.Comment{ID: said.ID, Author: said.Author.Login, Body: said.Body, Own: said.ViewerDidAuthor})
			}
		}
		if !comments.PageInfo.HasNextPage {
			return all, nil
		}
		var data struct{ Node thread }
		with := variables{ID: t.ID, After: comments.PageInfo.EndCursor}
		if err := c.graphQL(ctx, action{"list review comments", readPulls}, commentsQuery, with, &data); err != nil {
			return nil, err
		}
		comments = data.Node.Comments
	}
}

// Reply implements forge.Forge.
func (c *Client) Reply(ctx context.Context, thread, body string) error {
	const mutation = `mutation($id: ID!, $body: String!) {
		addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) { clientMutationId } }`
	return c.graphQL(ctx, action{"reply to a review thread", writePulls}, mutation, variables{ID: thread, Body: body}, nil)
}

// Resolve implements forge.Forge.
func (c *Client) Resolve(ctx context.Context, thread string) error {
	const mutation = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }`
	return c.graphQL(ctx, action{"resolve a review thread", "Contents: write"}, mutation, variables{ID: thread}, nil)
}
