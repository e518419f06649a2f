import { Invite, Me, NewPerson, pageOf, PageQuery, Person, PersonPatch } from "../src/contract/mod.ts";
import { invite } from "../src/http/logins.ts";
import { addPerson, changePerson, listPeople, removePerson } from "../src/http/people.ts";
import { route } from "../src/http/route.ts";
import { findPerson } from "../src/store/people.ts";
import { personView } from "../src/store/views.ts";

export const peopleRoutes = [
  route({
    method: "POST",
    path: "/v1/people",
    name: "createPerson",
    summary: "Add a person",
    access: "admin",
    body: NewPerson,
    verbatim: "all",
    reply: Person,
    status: 201,
    handle: ({ services, body, caller }) => addPerson(services, body, caller),
  }),
  route({
    method: "GET",
    path: "/v1/people",
    name: "listPeople",
    summary: "List the people, oldest first",
    access: "admin",
    query: PageQuery,
    reply: pageOf(Person),
    handle: ({ services, query }) => listPeople(services, query),
  }),
  route({
    method: "PATCH",
    path: "/v1/people/{name}",
    name: "updatePerson",
    summary: "Change a person's groups, folders, email or chat accounts",
    access: "admin",
    body: PersonPatch,
    verbatim: "all",
    reply: Person,
    handle: ({ services, params, body, caller }) => changePerson(services, params.name, body, caller),
  }),
  route({
    method: "POST",
    path: "/v1/people/{name}/invite",
    name: "invitePerson",
    summary: "Make a link that logs a person in once, in place of their unused one",
    access: "admin",
    reply: Invite,
    status: 201,
    handle: ({ services, params, caller }) => invite(services, params.name, caller),
  }),
  route({
    method: "DELETE",
    path: "/v1/people/{name}",
    name: "deletePerson",
    summary: "Remove a person, revoke their tokens, and end their turns and requests",
    access: "admin",
    handle: ({ services, params, caller }) => removePerson(services, params.name, caller),
  }),
  route({
    method: "GET",
    path: "/v1/me",
    name: "getMe",
    summary: "Get the caller's own token and person",
    access: "token",
    reply: Me,
    async handle({ services, caller: { id, name, scope, person } }) {
      const row = person === null ? undefined : await services.store.read((db) => findPerson(db, person));
      return { token: { id, name, scope }, person: row ? personView(row) : null };
    },
  }),
];
