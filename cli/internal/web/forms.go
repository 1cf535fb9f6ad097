package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"muster/shared/operator"
)

// action is something that an operator can ask for. Its form is the template "do-" and its name.
type action struct {
	Label string
	// Danger marks one that stops or removes something.
	Danger bool
	// Needs is the word that an instance must have in Allowed.
	Needs string
	do    func(context.Context, *form) error
}

// button opens an action's form.
type button struct {
	action
	URL string
}

// form is an action, with what it is about.
type form struct {
	*visit
	action
	Name       string
	Instances  []operator.Instance
	Layers     layerList
	App        operator.App
	Deployment operator.Deployment
	// Line is the install line, which is shown instead of going on to a page.
	Line  string
	Token operator.JoinToken
	// Accepted names the instances that took the action, and Refused says why the others did not.
	Accepted []string
	Refused  string
}

// button takes pairs of parameters, which name what the action is about.
func (v *visit) button(name string, about ...string) button {
	query := url.Values{}
	for pair := range slices.Chunk(about, 2) {
		query.Add(pair[0], pair[1])
	}
	return button{actions[name], v.Base() + "/do/" + name + "?" + query.Encode()}
}

func (v *visit) buttonsFor(i operator.Instance) []button {
	legal := where(instanceActions, func(name string) bool { return slices.Contains(i.Allowed, actions[name].Needs) })
	return each(legal, func(name string) button { return v.button(name, "instance", i.InstanceId) })
}

func (v *visit) form(ctx context.Context) (f *form, err error) {
	f = &form{visit: v, Name: v.PathValue("action")}
	if f.action = actions[f.Name]; f.do == nil {
		return nil, absent("The console has no such action.")
	}
	query := v.URL.Query()
	if f.Needs != "" && f.Name != "recipes" && !query.Has("instance") {
		return nil, refuse("Select at least one instance.")
	}
	if f.Instances, err = v.describe(ctx, query["instance"]...); err != nil {
		return nil, err
	}
	if f.Layers, err = v.layers(ctx); err != nil {
		return nil, err
	}
	switch f.Name {
	case "deploy", "rollback":
		found, failed := v.api.DescribeApps(ctx, operator.DescribeAppsRequest{AppIds: []string{query.Get("app")}})
		f.App, err = one(found, failed, "app")
	case "cancel":
		f.Deployment, err = v.findDeployment(ctx, query.Get("deployment"))
	}
	return f, err
}

// Subject names the instances.
func (f *form) Subject() string {
	return strings.Join(each(f.Instances, func(i operator.Instance) string { return i.Hostname }), ", ")
}

func (f *form) text(field string) string { return strings.TrimSpace(f.PostForm.Get(field)) }

func (f *form) ticked(field string) bool { return f.PostForm.Has(field) }

func askAction(ctx context.Context, w http.ResponseWriter, v *visit) error {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	f, err := v.form(ctx)
	if err != nil {
		return err
	}
	for _, i := range f.Instances {
		if !slices.Contains(i.Allowed, f.Needs) {
			return refuse("%q is not possible now for %s, whose status is %s.", f.Label, i.Hostname, i.Status)
		}
	}
	return v.send(w, http.StatusOK, "do-"+f.Name, f)
}

// doAction names the page that shows what came of it, if that is not the present one.
func doAction(ctx context.Context, w http.ResponseWriter, v *visit) error {
	v.Body = http.MaxBytesReader(w, v.Body, 1<<20)
	if err := v.ParseForm(); err != nil {
		return refuse("The form cannot be read (%v); it may hold up to 1 MiB.", err)
	}
	f, err := v.form(ctx)
	if err != nil {
		return err
	}
	// What was asked for several instances is done for all, even if the page is closed.
	switch err := f.do(context.WithoutCancel(ctx), f); {
	case err != nil && len(f.Accepted) > 0: // the form goes, so that it cannot be sent again for those
		f.Refused = err.Error()
		return v.send(w, http.StatusOK, "partly", f)
	case err != nil:
		return err
	case f.Line != "":
		return v.send(w, http.StatusOK, "install-line", f)
	}
	w.Header().Set("Muster-Next", v.Redirect)
	w.WriteHeader(http.StatusNoContent)
	return nil
}
