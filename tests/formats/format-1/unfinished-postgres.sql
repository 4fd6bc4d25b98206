SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.ebb_claim(_owner text, _tree text) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  _holder text;
BEGIN
  SELECT owner INTO _holder FROM ebb_trees WHERE id = _tree;
  IF NOT FOUND THEN RETURN 'missing'; END IF;
  PERFORM FROM ebb_owners WHERE id = _owner FOR UPDATE;
  IF NOT FOUND THEN RETURN 'busy'; END IF;
  PERFORM FROM ebb_owners WHERE id = _holder AND id <> _owner AND expires_at <= ebb_now() FOR UPDATE SKIP LOCKED;
  IF FOUND THEN PERFORM ebb_remove_owner(_holder); END IF;
  UPDATE ebb_trees SET owner = _owner WHERE id = _tree AND coalesce(owner, _owner) = _owner;
  RETURN CASE WHEN FOUND THEN 'claimed' ELSE 'busy' END;
END $$;
CREATE FUNCTION public.ebb_claim_due(_owner text, _namespace text, _handlers jsonb, _limit bigint) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
DECLARE
  _now bigint := ebb_now();
  _lapsed text;
BEGIN
  -- Locking a row is a write, which an idle worker should not cause.
  IF NOT EXISTS (SELECT FROM ebb_owners WHERE id <> _owner AND expires_at <= _now) THEN
    PERFORM FROM ebb_trees
    WHERE namespace = _namespace AND owner IS NULL AND due_at <= _now AND coalesce(needs, '[]') <@ _handlers
    ORDER BY due_at, id LIMIT 1;
    IF NOT FOUND THEN RETURN; END IF;
  END IF;
  PERFORM FROM ebb_owners WHERE id = _owner FOR UPDATE;
  IF NOT FOUND THEN RETURN; END IF;
  FOR _lapsed IN SELECT id FROM ebb_owners WHERE id <> _owner AND expires_at <= _now FOR UPDATE SKIP LOCKED LOOP
    PERFORM ebb_remove_owner(_lapsed);
  END LOOP;
  RETURN QUERY
  WITH taken AS (
    UPDATE ebb_trees SET owner = _owner WHERE id = ANY (ARRAY(
      SELECT id FROM ebb_trees
      WHERE namespace = _namespace AND owner IS NULL AND due_at <= _now AND coalesce(needs, '[]') <@ _handlers
      ORDER BY due_at, id LIMIT _limit FOR UPDATE SKIP LOCKED))
    RETURNING id, due_at
  )
  SELECT id FROM taken ORDER BY due_at, id;
END $$;
CREATE FUNCTION public.ebb_now() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$ SELECT floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint $$;
CREATE FUNCTION public.ebb_remove_owner(_owner text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM ebb_owners WHERE id = _owner;
  UPDATE ebb_trees SET owner = NULL, attention = attention | 4, due_at = ebb_now(), needs = NULL
  WHERE owner = _owner;
END $$;
CREATE FUNCTION public.ebb_write(_tree text[], _owner text[], _write_id bigint[], _sequence bigint[], _records bytea[], _payloads bytea[], _compact boolean[], _namespace text[], _name text[], _kind integer[], _created_at bigint[], _trace_id text[], _status integer[], _attention integer[], _reason text[], _due_at bigint[], _needs text[], _release boolean[], _news_read bigint[], _resource_place bigint[], _resource_type text[], _resource_key text[]) RETURNS SETOF bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  _now bigint := ebb_now();
  _present text[] := ARRAY(SELECT id FROM ebb_owners WHERE id = ANY (_owner) ORDER BY id FOR UPDATE);
BEGIN
  RETURN QUERY
  WITH judged AS MATERIALIZED (
    SELECT w.*, head.id IS NULL AS is_new, later.is_repeat,
      later.is_repeat IS NULL AND w.owner = ANY (_present) AND
        CASE WHEN head.id IS NULL THEN w.namespace IS NOT NULL ELSE head.owner IS NOT DISTINCT FROM w.owner END
        AS accepted
    FROM unnest(_tree, _owner, _write_id, _sequence, _records, _payloads, _compact, _namespace, _name, _kind,
                _created_at, _trace_id, _status, _attention, _reason, _due_at, _needs, _release, _news_read)
      WITH ORDINALITY AS w (tree, owner, write_id, sequence, records, payloads, compact, namespace, name, kind,
                            created_at, trace_id, status, attention, reason, due_at, needs, release, news_read,
                            place)
    LEFT JOIN LATERAL (SELECT id, owner FROM ebb_trees WHERE id = w.tree LIMIT 1) head ON true
    LEFT JOIN LATERAL (
      SELECT e.sequence = w.sequence AND e.write_id = w.write_id AS is_repeat FROM ebb_entries e
      WHERE e.tree = w.tree AND e.sequence >= w.sequence ORDER BY e.sequence LIMIT 1) later ON true
  ), created AS (
    INSERT INTO ebb_trees
    SELECT tree, namespace, name, kind, created_at, trace_id, status, attention, reason, due_at, needs::jsonb,
      CASE WHEN NOT release THEN owner END, _now
    FROM judged WHERE accepted AND is_new
  ), summarised AS (
    UPDATE ebb_trees t SET status = w.status, reason = w.reason, updated_at = _now,
      owner = CASE WHEN NOT w.release THEN w.owner END,
      attention = CASE WHEN t.news > w.news_read THEN w.attention | 16 ELSE w.attention END,
      due_at = CASE WHEN t.news > w.news_read THEN _now ELSE w.due_at END,
      needs = CASE WHEN t.news <= w.news_read THEN w.needs::jsonb END
    FROM judged w WHERE t.id = w.tree AND w.accepted AND NOT w.is_new AND w.status IS NOT NULL
  ), compacted AS (
    DELETE FROM ebb_entries e USING judged w
    WHERE e.tree = w.tree AND e.payloads IS NULL AND w.accepted AND w.compact
  ), appended AS (
    INSERT INTO ebb_entries SELECT tree, sequence, write_id, records, payloads FROM judged WHERE accepted
  ), fenced AS (
    SELECT place, is_repeat FROM judged WHERE NOT accepted
  ), indexed AS (
    INSERT INTO ebb_resources
    SELECT r.type, r.key, _tree[r.place]
    FROM unnest(_resource_place, _resource_type, _resource_key) AS r (place, type, key)
    WHERE r.place NOT IN (SELECT place FROM fenced) ON CONFLICT DO NOTHING
  )
  SELECT place FROM fenced WHERE is_repeat IS NOT TRUE;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.ebb_entries (
    tree text NOT NULL COLLATE pg_catalog."C",
    sequence bigint NOT NULL,
    write_id bigint NOT NULL,
    records bytea,
    payloads bytea
);
CREATE TABLE public.ebb_format (
    version integer NOT NULL
);
CREATE TABLE public.ebb_news (
    tree text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    record bytea,
    payloads bytea
);
CREATE TABLE public.ebb_owners (
    id text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);
CREATE TABLE public.ebb_resources (
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    tree text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.ebb_trees (
    id text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    kind integer NOT NULL,
    created_at bigint NOT NULL,
    trace_id text NOT NULL,
    status integer NOT NULL,
    attention integer NOT NULL,
    reason text NOT NULL,
    due_at bigint,
    needs jsonb,
    owner text COLLATE pg_catalog."C",
    updated_at bigint NOT NULL,
    pruned integer DEFAULT 0 NOT NULL,
    news integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.telo_durable_entries (
    run text NOT NULL,
    path text NOT NULL,
    entry bytea NOT NULL
);
CREATE TABLE public.telo_durable_format (
    version integer NOT NULL
);
CREATE TABLE public.telo_durable_runs (
    id text NOT NULL,
    workflow text NOT NULL,
    status text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint,
    holder text,
    woken integer DEFAULT 0 NOT NULL,
    inputs bytea,
    effects bytea,
    state bytea
);
CREATE TABLE public.telo_durable_waits (
    run text NOT NULL,
    path text NOT NULL,
    token text NOT NULL
);
INSERT INTO public.ebb_entries VALUES ('1k3skq0n6jbvmvebq5jf4af7re', 1, 1869875678582532516, '\xc2ce40808084736167614040c203b4c593bdd8684200000001c04040d142827231808a52756e732e6b657965644202e28474797065856f726465728269648a6b6570742d666972737480c94040c203b4c593bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc382723140e184776861748a6b6570742d6669727374');
INSERT INTO public.ebb_entries VALUES ('1k3skq0n6jbvmvebq5jf4af7re', 2, -7066001538430954121, '\xc2cb44827231c94042c203b4c593bdd86844c20392c693bdd868468d306530667971357333676e76304242000046c04002010101c0d142827232808a52756e732e6b657965644202e28474797065856f726465728269648b6b6570742d7365636f6e6480c94040c20392c693bdd86848008d306530667971357333676e76304240000040c04002010101c0', '\xc6827231444082723240e184776861748b6b6570742d7365636f6e64');
INSERT INTO public.ebb_entries VALUES ('1k3skq0n6jbvmvebq5jf4af7re', 3, 5724916167763256511, '\xc1cb44827232c94042c20392c693bdd86848c203acc693bdd8684a8d306530667971357333676e7630424200004ac04002010101c0', '\xc38272324440');
INSERT INTO public.ebb_entries VALUES ('1k3skq0n6jbvmvebq5jf4af7re', 4, -3275340100976905326, '\xc1ce40808084736167614042c203b4c593bdd86842c203b6c693bdd8684c000001c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 1, 8949847756444192348, '\xc2ce40808084736167614040c203cec693bdd8684200000001c04040d142827231808a52756e732e6b657965644202e28474797065856f726465728269648a68616c662d666972737480c94040c203cec693bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc382723140e184776861748a68616c662d6669727374');
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 2, -2745711483896234461, '\xc2cb44827231c94042c203cec693bdd86844c203dec693bdd868468d306530667971357333676e76304242000046c04002010101c0d142827232808a52756e732e6b657965644202e28474797065856f726465728269648b68616c662d7365636f6e6480c94040c203dec693bdd86848008d306530667971357333676e76304240000040c04002010101c0', '\xc6827231444082723240e184776861748b68616c662d7365636f6e64');
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 3, -6419005492973049255, '\xc2cb44827232c94042c203dec693bdd86848c203eec693bdd8684a8d306530667971357333676e7630424200004ac1c94240c203f6c693bdd8684e008d306530667971357333676e7630424000004002010101c0ce40808084736167614044c203cec693bdd8684200c203f6c693bdd8684c0001c04040', '\xc38272324440');
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 4, -4701856525726648984, '\xc2cb44827232c94042c203dec693bdd86848c203eec693bdd8684a8d306530667971357333676e7630424200004ac1c94242c203f6c693bdd8684ec20396c793bdd868508d306530667971357333676e7630424200004002010101c0cb44827231c94042c203cec693bdd86844c203dec693bdd868468d306530667971357333676e76304242000046c1c94240c20396c793bdd86852008d306530667971357333676e7630424000004002010101c0', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 5, -7260727721075635050, '\xc2cb44827231c94042c203cec693bdd86844c203dec693bdd868468d306530667971357333676e76304242000046c1c94246c20396c793bdd86852c203aec793bdd868548d306530667971357333676e763042420392c893bdd868c28f4552525f485454505f535441545553ba4854545020353033206572726f722066726f6d20687474703a2f2f3132372e302e302e313a33353033392f756e646f2d68616c662d66697273744002010101c0ce40808084736167614046c203cec693bdd86842c203b0c793bdd86858c203f6c693bdd8684cc203aec793bdd8685601c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq0t3pfs0cjnpjsjj6e2jw', 1, 7305139637017324126, '\xc2ce4080808c52756e732e666f72476f6f644640c203cec793bdd8684200000001c04040d142827231808c52756e732e666f72476f6f6442010080c94040c203cec793bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc382723140e28372756e8172847768617488646f75627466756c');
INSERT INTO public.ebb_entries VALUES ('1k3skq0t3pfs0cjnpjsjj6e2jw', 2, -4802862873607544920, '\xc2cb44827231c94046c203cec793bdd86844c203d6c793bdd868468d306530667971357333676e7630424203bac893bdd868c28f4552525f485454505f535441545553b34854545020353030206572726f722066726f6d20687474703a2f2f3132372e302e302e313a33353033392f646f75627466756c46c04002010101c0ce4080808c52756e732e666f72476f6f644642c203cec793bdd86842c203d6c793bdd86848000001c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 6, -4869747247789647117, '\xc1cb44827231c94042c203cec693bdd86844c203dec693bdd868468d306530667971357333676e76304242000046c1c94240c20396c793bdd86852c203aec793bdd868548d306530667971357333676e763044420392c893bdd868c28f4552525f485454505f535441545553ba4854545020353033206572726f722066726f6d20687474703a2f2f3132372e302e302e313a33353033392f756e646f2d68616c662d66697273744002010101c0', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq0t3pfs0cjnpjsjj6e2jw', 3, 4699647353887912847, '\xc2cb44827231c94046c203cec793bdd86844c203d6c793bdd868468d306530667971357333676e7630424203bac893bdd868c28f4552525f485454505f535441545553b34854545020353030206572726f722066726f6d20687474703a2f2f3132372e302e302e313a33353033392f646f75627466756c46c04002010201c0ce4080808c52756e732e666f72476f6f644642c203cec793bdd86842c203d6c793bdd86848000001c04042', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq0r583mhjdy9eeeet7ban', 7, 582942226409688044, '\xc2cb44827231c94042c203cec693bdd86844c203dec693bdd868468d306530667971357333676e76304242000046c1c94246c20396c793bdd86852c203f6cc93bdd8685a8d306530667971357333676e7630444403dacd93bdd868c28f4552525f485454505f535441545553ba4854545020353033206572726f722066726f6d20687474703a2f2f3132372e302e302e313a33353033392f756e646f2d68616c662d66697273744002010101c0ce40808084736167614046c203cec693bdd86842c203b0c793bdd86858c203f6c693bdd8684cc203aec793bdd8685601c04042', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 1, -6490370612465171776, '\xc1ce4080809152756e732e666c6f772077616974696e674840c203face93bdd8684200000001c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 2, -6520282573745230518, '\xc1d1428e72396776346e3162747164647236808a52756e732e6b657965644202e28474797065856f726465728269648c77616974696e672d6b65707480c94040c20388cf93bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc38e72396776346e316274716464723640e184776861748c77616974696e672d6b657074');
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 3, -4481352634857331974, '\xc1cb448e72396776346e3162747164647236c94042c20388cf93bdd86844c20394cf93bdd868468d306530667971357333676e76304242000046c04002010101c0', '\xc38e72396776346e31627471646472364440');
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 4, -2028042980192911369, '\xc1ce408e73616530746462796d706e377139808664656e6965644040c203b0cf93bdd8684800000001c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 5, -9078922291164966315, '\xc1d1428e7266367a6b72616a36677167346e8e73616530746462796d706e3771398a52756e732e6b657965644202e28474797065856f726465728269648e77616974696e672d63686172676580c94040c203b8cf93bdd8684a008d306530667971357333676e76304240000040c04002010101c0', '\xc38e7266367a6b72616a36677167346e40e184776861748e77616974696e672d636861726765');
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 6, -1290907308891751892, '\xc1cb448e7266367a6b72616a36677167346ec94042c203b8cf93bdd8684ac203e4cf93bdd8684c8d306530667971357333676e7630424200004cc04002010101c0', '\xc38e7266367a6b72616a36677167346e4440');
INSERT INTO public.ebb_entries VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 7, 2550770914541596274, '\xc0', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq1c1krkhtv1xh4vc4cx9p', 1, 6133543579681022133, '\xc1ce4080809152756e732e666c6f772073656e64696e674840c203fed093bdd8684200000001c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq1c1krkhtv1xh4vc4cx9p', 2, 483268854972284933, '\xc1d1428e72396776346e3162747164647236808a52756e732e6b657965644202e28474797065856f726465728269648c73656e64696e672d6b65707480c94040c20396d193bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc38e72396776346e316274716464723640e184776861748c73656e64696e672d6b657074');
INSERT INTO public.ebb_entries VALUES ('1k3skq1c1krkhtv1xh4vc4cx9p', 3, 1796025683265362364, '\xc1cb448e72396776346e3162747164647236c94042c20396d193bdd86844c203a8d193bdd868468d306530667971357333676e76304242000046c04002010101c0', '\xc38e72396776346e31627471646472364440');
INSERT INTO public.ebb_entries VALUES ('1k3skq1c1krkhtv1xh4vc4cx9p', 4, -7441862180440144214, '\xc1ce408e73616530746462796d706e377139808664656e6965644040c203bed193bdd8684800000001c04040', NULL);
INSERT INTO public.ebb_entries VALUES ('1k3skq1c1krkhtv1xh4vc4cx9p', 5, 1521486679183202497, '\xc1d1428e7266367a6b72616a36677167346e8e73616530746462796d706e3771398a52756e732e6b657965644202e28474797065856f726465728269648e73656e64696e672d63686172676580c94040c203ccd193bdd8684a008d306530667971357333676e76304240000040c04002010101c0', '\xc38e7266367a6b72616a36677167346e40e184776861748e73656e64696e672d636861726765');
INSERT INTO public.ebb_entries VALUES ('1k3skq1dzms99j345wkq11d81x', 1, -1340934032761646571, '\xc2ce40808084736167614040c203eed193bdd8684200000001c04040d142827231808a52756e732e6b657965644202e28474797065856f726465728269648d756e6b6e6f776e2d666972737480c94040c203eed193bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc382723140e184776861748d756e6b6e6f776e2d6669727374');
INSERT INTO public.ebb_entries VALUES ('1k3skq1dzms99j345wkq11d81x', 2, 1063863520964222660, '\xc2cb44827231c94042c203eed193bdd86844c20384d293bdd868468d306530667971357333676e76304242000046c04002010101c0d142827232808a52756e732e6b657965644202e28474797065856f726465728269648e756e6b6e6f776e2d7365636f6e6480c94040c20384d293bdd86848008d306530667971357333676e76304240000040c04002010101c0', '\xc6827231444082723240e184776861748e756e6b6e6f776e2d7365636f6e64');
INSERT INTO public.ebb_entries VALUES ('1k3skq1f80p8n0j95fxca3ed26', 1, 1274572330476020054, '\xc2ce40808084736167614040c203c0d293bdd8684200000001c04040d142827231808a52756e732e6b657965644202e28474797065856f726465728269648a6f70656e2d666972737480c94040c203c0d293bdd86844008d306530667971357333676e76304240000040c04002010101c0', '\xc382723140e184776861748a6f70656e2d6669727374');
INSERT INTO public.ebb_entries VALUES ('1k3skq1f80p8n0j95fxca3ed26', 2, 471009779807193380, '\xc2cb44827231c94042c203c0d293bdd86844c203d4d293bdd868468d306530667971357333676e76304242000046c04002010101c0d142827232808a52756e732e6b657965644202e28474797065856f726465728269648b6f70656e2d7365636f6e6480c94040c203d4d293bdd86848008d306530667971357333676e76304240000040c04002010101c0', '\xc6827231444082723240e184776861748b6f70656e2d7365636f6e64');
INSERT INTO public.ebb_entries VALUES ('1k3skq1f80p8n0j95fxca3ed26', 3, -8204387028447523117, '\xc1cb44827232c94042c203d4d293bdd86848c203e8d293bdd8684a8d306530667971357333676e7630424200004ac04002010101c0', '\xc38272324440');
INSERT INTO public.ebb_format VALUES (1);
INSERT INTO public.ebb_owners VALUES ('0e0fyq5s3gnv0', 1798581682144);
INSERT INTO public.ebb_resources VALUES ('order', 'kept-first', '1k3skq0n6jbvmvebq5jf4af7re');
INSERT INTO public.ebb_resources VALUES ('order', 'kept-second', '1k3skq0n6jbvmvebq5jf4af7re');
INSERT INTO public.ebb_resources VALUES ('order', 'half-first', '1k3skq0r583mhjdy9eeeet7ban');
INSERT INTO public.ebb_resources VALUES ('order', 'half-second', '1k3skq0r583mhjdy9eeeet7ban');
INSERT INTO public.ebb_resources VALUES ('order', 'waiting-kept', '1k3skq18af8c4g5r8xfpx1eyp6');
INSERT INTO public.ebb_resources VALUES ('order', 'waiting-charge', '1k3skq18af8c4g5r8xfpx1eyp6');
INSERT INTO public.ebb_resources VALUES ('order', 'sending-kept', '1k3skq1c1krkhtv1xh4vc4cx9p');
INSERT INTO public.ebb_resources VALUES ('order', 'sending-charge', '1k3skq1c1krkhtv1xh4vc4cx9p');
INSERT INTO public.ebb_resources VALUES ('order', 'unknown-first', '1k3skq1dzms99j345wkq11d81x');
INSERT INTO public.ebb_resources VALUES ('order', 'unknown-second', '1k3skq1dzms99j345wkq11d81x');
INSERT INTO public.ebb_resources VALUES ('order', 'open-first', '1k3skq1f80p8n0j95fxca3ed26');
INSERT INTO public.ebb_resources VALUES ('order', 'open-second', '1k3skq1f80p8n0j95fxca3ed26');
INSERT INTO public.ebb_trees VALUES ('1k3skq0n6jbvmvebq5jf4af7re', 'Runs', 'saga', 0, 1798581678426, '', 1, 0, '', NULL, NULL, NULL, 1798581678505, 0, 0);
INSERT INTO public.ebb_trees VALUES ('1k3skq0t3pfs0cjnpjsjj6e2jw', 'Runs', 'Runs.forGood', 3, 1798581678567, '', 1, 1, 'it is unknown whether Runs.forGood happened (ERR_HTTP_STATUS: HTTP 500 error from http://127.0.0.1:35039/doubtful); a person must reconcile it', NULL, NULL, NULL, 1798581678910, 0, 0);
INSERT INTO public.ebb_trees VALUES ('1k3skq0r583mhjdy9eeeet7ban', 'Runs', 'saga', 0, 1798581678503, '', 3, 1, 'it is unknown whether Runs.keyed was undone (ERR_HTTP_STATUS: HTTP 503 error from http://127.0.0.1:35039/undo-half-first)', 1798581679407, '["Runs.keyed@1"]', NULL, 1798581678915, 0, 0);
INSERT INTO public.ebb_trees VALUES ('1k3skq18af8c4g5r8xfpx1eyp6', 'Runs', 'Runs.flow waiting', 4, 1798581679037, '', 0, 0, '', NULL, NULL, NULL, 1798581679130, 0, 0);
INSERT INTO public.ebb_trees VALUES ('1k3skq1c1krkhtv1xh4vc4cx9p', 'Runs', 'Runs.flow sending', 4, 1798581679167, '', 0, 0, '', NULL, NULL, '0e0fyq5s3gnv0', 1798581679170, 0, 0);
INSERT INTO public.ebb_trees VALUES ('1k3skq1dzms99j345wkq11d81x', 'Runs', 'saga', 0, 1798581679223, '', 0, 0, '', NULL, NULL, '0e0fyq5s3gnv0', 1798581679226, 0, 0);
INSERT INTO public.ebb_trees VALUES ('1k3skq1f80p8n0j95fxca3ed26', 'Runs', 'saga', 0, 1798581679264, '', 0, 0, '', NULL, NULL, '0e0fyq5s3gnv0', 1798581679268, 0, 0);
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/kept/inputs', '\xe18576616c7565e184776861748c77616974696e672d6b657074');
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/kept', '\xe286746172676574954566666563742e416374696f6e20276b65796564278576616c7565e28772656365697074e3846b696e648e6566666563742e72656365697074826964a9316b33736b7131386166386334673572387866707831657970362d72396776346e31627471646472368865666665637449648a52756e732e6b6579656486726573756c7440');
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/saga/inputs', '\xe18576616c7565e18372756e8777616974696e67');
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/saga/charge/inputs', '\xe18576616c7565e184776861748e77616974696e672d636861726765');
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/saga/charge', '\xe286746172676574954566666563742e416374696f6e20276b65796564278576616c7565e28772656365697074e3846b696e648e6566666563742e72656365697074826964a9316b33736b7131386166386334673572387866707831657970362d7266367a6b72616a36677167346e8865666665637449648a52756e732e6b6579656486726573756c7440');
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/saga/go/inputs', '\xe18576616c7565e185746f6b656e8777616974696e67');
INSERT INTO public.telo_durable_entries VALUES ('waiting', 'steps/saga/go/terms', '\xe18576616c7565e285746f6b656e8777616974696e6785756e74696c00');
INSERT INTO public.telo_durable_entries VALUES ('sending', 'steps/kept/inputs', '\xe18576616c7565e184776861748c73656e64696e672d6b657074');
INSERT INTO public.telo_durable_entries VALUES ('sending', 'steps/kept', '\xe286746172676574954566666563742e416374696f6e20276b65796564278576616c7565e28772656365697074e3846b696e648e6566666563742e72656365697074826964a9316b33736b713163316b726b68747631786834766334637839702d72396776346e31627471646472368865666665637449648a52756e732e6b6579656486726573756c7440');
INSERT INTO public.telo_durable_entries VALUES ('sending', 'steps/saga/inputs', '\xe18576616c7565e18372756e8773656e64696e67');
INSERT INTO public.telo_durable_entries VALUES ('sending', 'steps/saga/charge/inputs', '\xe18576616c7565e184776861748e73656e64696e672d636861726765');
INSERT INTO public.telo_durable_format VALUES (1);
INSERT INTO public.telo_durable_runs VALUES ('waiting', 'Runs.flow', 'parked', 1798581679041, NULL, NULL, 0, '\xe18372756e8777616974696e67', '\xe3846b696e648c6566666563742e73636f70658269649a316b33736b7131386166386334673572387866707831657970368572756e49649a316b33736b713138616638633467357238786670783165797036', '\xe1867061726b6564e284706174688d73746570732f736167612f676f887265736f75726365867369676e616c');
INSERT INTO public.telo_durable_runs VALUES ('sending', 'Runs.flow', 'running', 1798581679163, 1798581682164, 'f4603cf8-8326-42cd-a683-c8126a6330ab', 0, '\xe18372756e8773656e64696e67', '\xe3846b696e648c6566666563742e73636f70658269649a316b33736b713163316b726b68747631786834766334637839708572756e49649a316b33736b713163316b726b6874763178683476633463783970', NULL);
INSERT INTO public.telo_durable_waits VALUES ('waiting', 'steps/saga/go/delivery', 'waiting');
ALTER TABLE ONLY public.ebb_entries
    ADD CONSTRAINT ebb_entries_pkey PRIMARY KEY (tree, sequence);
ALTER TABLE ONLY public.ebb_news
    ADD CONSTRAINT ebb_news_pkey PRIMARY KEY (tree, "position");
ALTER TABLE ONLY public.ebb_owners
    ADD CONSTRAINT ebb_owners_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ebb_resources
    ADD CONSTRAINT ebb_resources_pkey PRIMARY KEY (type, key, tree);
ALTER TABLE ONLY public.ebb_trees
    ADD CONSTRAINT ebb_trees_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.telo_durable_entries
    ADD CONSTRAINT telo_durable_entries_pkey PRIMARY KEY (run, path);
ALTER TABLE ONLY public.telo_durable_runs
    ADD CONSTRAINT telo_durable_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.telo_durable_waits
    ADD CONSTRAINT telo_durable_waits_pkey PRIMARY KEY (run, path);
CREATE INDEX ebb_trees_at_rest ON public.ebb_trees USING btree (namespace, updated_at) WHERE ((pruned = 0) AND (owner IS NULL) AND (due_at IS NULL) AND (attention = 0) AND (status = ANY (ARRAY[1, 3])));
CREATE INDEX ebb_trees_by_status ON public.ebb_trees USING btree (namespace, status, id);
CREATE INDEX ebb_trees_due ON public.ebb_trees USING btree (namespace, due_at, id) WHERE ((owner IS NULL) AND (due_at IS NOT NULL));
CREATE INDEX ebb_trees_owned ON public.ebb_trees USING btree (owner, id) WHERE (owner IS NOT NULL);
CREATE INDEX ebb_trees_wanting_attention ON public.ebb_trees USING btree (id) WHERE (attention <> 0);
CREATE INDEX telo_durable_runs_due ON public.telo_durable_runs USING btree (workflow, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX telo_durable_waits_token ON public.telo_durable_waits USING btree (token);
