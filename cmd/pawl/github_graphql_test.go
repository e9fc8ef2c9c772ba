package main

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func graphQLError(kind, message string) object {
	return object{"data": nil, "errors": []object{{"type": kind, "message": message}}}
}

// graphQL tells requests apart by their field and argument names. It is no check of them against GitHub's schema.
func (h *hub) graphQL(r *hubRequest) (int, any) {
	asks := func(field string) bool { return strings.Contains(r.Query, field) }
	done := func(mutation string) object { return object{mutation: object{"clientMutationId": nil}} }
	pull, thread := h.numbered(strings.TrimPrefix(r.Variables.ID, "PR_")), (*hubThread)(nil)
	if i := slices.IndexFunc(h.threads, func(t *hubThread) bool { return t.id == r.Variables.ID }); i >= 0 {
		thread = h.threads[i]
	}
	var data object
	switch {
	case pull != nil && asks("markPullRequestReadyForReview(input: {pullRequestId:"):
		pull.draft, data = false, done("markPullRequestReadyForReview")
	case pull != nil && asks("reviewThreads(first:"):
		var threads []object
		for _, t := range h.threads {
			threads = append(threads, object{"id": t.id, "path": t.path, "line": 1, "isResolved": t.resolved, "comments": t.page("")})
		}
		data = object{"node": object{"reviewThreads": connection(threads, r.Variables.After)}}
	case thread != nil && asks("comments(first:"):
		data = object{"node": object{"comments": thread.page(r.Variables.After)}}
	case thread != nil && asks("addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId:"):
		thread.comments, data = append(thread.comments, hubComment{"tester", r.Variables.Body}), done("addPullRequestReviewThreadReply")
	case thread != nil && asks("resolveReviewThread(input: {threadId:"):
		thread.resolved, data = true, done("resolveReviewThread")
	default:
		return http.StatusOK, graphQLError("NOT_FOUND", "Could not resolve to a node with the global id of '"+r.Variables.ID+"'")
	}
	return http.StatusOK, object{"data": data}
}

func (t *hubThread) page(after string) object {
	var comments []object
	for i, comment := range t.comments {
		login, isBot := strings.CutSuffix(comment.author, "[bot]")
		comments = append(comments, object{
			"id": fmt.Sprint("PRRC_", t.id, "_", i), "body": comment.body, "state": "SUBMITTED", "viewerDidAuthor": comment.author == "tester",
			"author": object{"login": login, "__typename": map[bool]string{false: "User", true: "Bot"}[isBot]},
		})
	}
	return connection(comments, after)
}

func connection(all []object, after string) object {
	start, _ := strconv.Atoi(after)
	end := min(start+hubPageSize, len(all))
	return object{"nodes": append([]object{}, all[start:end]...), "pageInfo": object{"hasNextPage": end < len(all), "endCursor": strconv.Itoa(end)}}
}
