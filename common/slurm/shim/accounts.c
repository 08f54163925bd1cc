#include "slurm/shim/internal.h"

#if SLURM_SINCE(23, 11)
#include <src/common/identity.h>
#endif

void tg_each_sent_name(void (*visit)(void*, const char*), void* context, const struct tg_request* request) {
#if SLURM_SINCE(23, 11)
  const identity_t* id = request->identity;
  if (!id || id->uid != request->uid || !id->pw_name || !id->gr_names) {
    return;
  }
  visit(context, id->pw_name);
  for (int primary = 1; primary >= 0; --primary) {
    for (int index = 0; index < id->ngids; ++index) {
      if ((id->gids[index] == id->gid) == primary) {
        visit(context, id->gr_names[index]);
      }
    }
  }
#else
  (void)visit, (void)context, (void)request;
#endif
}

bool tg_is_operator(uint32_t uid) { return validate_operator(uid); }

int tg_user_count(void) {
  assoc_mgr_lock_t locks = {.user = READ_LOCK};
  assoc_mgr_lock(&locks);
  const int count = assoc_mgr_user_list ? list_count(assoc_mgr_user_list) : 0;
  assoc_mgr_unlock(&locks);
  return count;
}

struct user_walk {
  void (*visit)(void*, const struct tg_user*);
  void* context;
  /* NO_VAL for every user. */
  uint32_t only_uid;
};

static int walk_user(void* item, void* argument) {
  const slurmdb_user_rec_t* user = item;
  const struct user_walk* walk = argument;
  if (user->uid == NO_VAL || (walk->only_uid != NO_VAL && user->uid != walk->only_uid)) {
    return 0;
  }
  walk->visit(walk->context, &(struct tg_user){user->uid, user->name, user->default_acct});
  return walk->only_uid == NO_VAL ? 0 : -1;
}

static void walk_users(struct user_walk walk) {
  assoc_mgr_lock_t locks = {.user = READ_LOCK};
  assoc_mgr_lock(&locks);
  if (assoc_mgr_user_list) {
    list_for_each_ro(assoc_mgr_user_list, walk_user, &walk);
  }
  assoc_mgr_unlock(&locks);
}

void tg_each_user(void (*visit)(void*, const struct tg_user*), void* context) {
  walk_users((struct user_walk){visit, context, NO_VAL});
}

void tg_find_user(void (*visit)(void*, const struct tg_user*), void* context, uint32_t uid) {
  if (uid != NO_VAL) {
    walk_users((struct user_walk){visit, context, uid});
  }
}

struct qos_walk {
  void (*visit)(void*, const char*);
  void* context;
  bitstr_t* allowed;
};

static int walk_qos(void* item, void* argument) {
  const slurmdb_qos_rec_t* qos = item;
  const struct qos_walk* walk = argument;
  if (qos->id < bit_size(walk->allowed) && bit_test(walk->allowed, qos->id)) {
    walk->visit(walk->context, qos->name);
  }
  return 0;
}

static const char* default_qos_of(slurmdb_assoc_rec_t* association) {
  slurmdb_qos_rec_t wanted = {0};
  assoc_mgr_get_default_qos_info(association, &wanted);
  return wanted.name || !assoc_mgr_qos_list ? wanted.name : slurmdb_qos_str(assoc_mgr_qos_list, wanted.id);
}

/* Slurm hands MaxWall down the tree, but not GrpWall. */
static uint32_t grp_wall_of(const slurmdb_assoc_rec_t* association) {
  for (int depth = 0; association && association->usage && depth < 100; ++depth) {
    if (association->grp_wall < NO_VAL) {
      return association->grp_wall;
    }
    association = association->usage->parent_assoc_ptr;
  }
  return INFINITE;
}

void tg_find_association(void (*visit)(void*, const struct tg_association*), void (*visit_qos)(void*, const char*),
                         void* context, uint32_t uid, const char* account, const char* partition) {
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};
  slurmdb_assoc_rec_t wanted = {.uid = uid, .acct = (char*)account, .partition = (char*)partition};
  slurmdb_assoc_rec_t* found = NULL;
  assoc_mgr_lock(&locks);
  assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
  if (found && found->usage) {
    visit(context, &(struct tg_association){found->acct, found->partition, default_qos_of(found), found->max_wall_pj,
                                            grp_wall_of(found)});
    if (found->usage->valid_qos && assoc_mgr_qos_list) {
      list_for_each_ro(assoc_mgr_qos_list, walk_qos, &(struct qos_walk){visit_qos, context, found->usage->valid_qos});
    }
  }
  assoc_mgr_unlock(&locks);
}

void tg_each_account_in_line(void (*visit)(void*, const char*), void* context, const char* account) {
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};
  slurmdb_assoc_rec_t wanted = {.uid = NO_VAL, .acct = (char*)account};
  slurmdb_assoc_rec_t* found = NULL;
  assoc_mgr_lock(&locks);
  assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
  for (int depth = 0; found && found->usage && depth < 100; found = found->usage->parent_assoc_ptr, ++depth) {
    visit(context, found->acct);
  }
  assoc_mgr_unlock(&locks);
}

struct limits_walk {
  void (*visit)(void*, const struct tg_qos*);
  void* context;
};

static int walk_qos_limits(void* item, void* argument) {
  const slurmdb_qos_rec_t* qos = item;
  const struct limits_walk* walk = argument;
  walk->visit(walk->context, &(struct tg_qos){.name = qos->name,
                                              .max_wall = qos->max_wall_pj,
                                              .grp_wall = qos->grp_wall,
                                              .partition_time_limit = qos->flags & QOS_FLAG_PART_TIME_LIMIT,
                                              .over_part_qos = qos->flags & QOS_FLAG_OVER_PART_QOS});
  return 0;
}

void tg_each_qos(void (*visit)(void*, const struct tg_qos*), void* context) {
  assoc_mgr_lock_t locks = {.qos = READ_LOCK};
  assoc_mgr_lock(&locks);
  if (assoc_mgr_qos_list) {
    list_for_each_ro(assoc_mgr_qos_list, walk_qos_limits, &(struct limits_walk){visit, context});
  }
  assoc_mgr_unlock(&locks);
}

struct account_walk {
  void (*visit)(void*, const struct tg_account*);
  void* context;
};

static int walk_account(void* item, void* argument) {
  const slurmdb_assoc_rec_t* association = item;
  const struct account_walk* walk = argument;
  if (!association->user && association->usage && association->usage->parent_assoc_ptr) {
    walk->visit(walk->context, &(struct tg_account){association->acct, association->usage->parent_assoc_ptr->acct});
  }
  return 0;
}

void tg_each_account(void (*visit)(void*, const struct tg_account*), void* context) {
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK};
  assoc_mgr_lock(&locks);
  if (assoc_mgr_assoc_list) {
    list_for_each_ro(assoc_mgr_assoc_list, walk_account, &(struct account_walk){visit, context});
  }
  assoc_mgr_unlock(&locks);
}

void tg_each_tres(void (*visit)(void*, const char*), void* context) {
  assoc_mgr_lock_t locks = {.tres = READ_LOCK};
  assoc_mgr_lock(&locks);
  if (assoc_mgr_tres_name_array) {
    for (uint32_t index = 0; index < g_tres_count; index++) {
      visit(context, assoc_mgr_tres_name_array[index]);
    }
  }
  assoc_mgr_unlock(&locks);
}

struct membership_walk {
  void (*visit)(void*, const struct tg_membership*);
  void* context;
  uint32_t uid;
};

static int walk_own_association(void* item, void* argument) {
  const slurmdb_assoc_rec_t* association = item;
  const struct membership_walk* walk = argument;
  if (association->uid == walk->uid && association->user) {
    walk->visit(walk->context, &(struct tg_membership){association->acct, false});
  }
  return 0;
}

static int walk_coordinated(void* item, void* argument) {
  const struct membership_walk* walk = argument;
  walk->visit(walk->context, &(struct tg_membership){((slurmdb_coord_rec_t*)item)->name, true});
  return 0;
}

static int walk_coordinator(void* item, void* argument) {
  const slurmdb_user_rec_t* user = item;
  if (user->uid == ((struct membership_walk*)argument)->uid && user->coord_accts) {
    list_for_each_ro(user->coord_accts, walk_coordinated, argument);
  }
  return 0;
}

void tg_each_membership(void (*visit)(void*, const struct tg_membership*), void* context, uint32_t uid) {
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .user = READ_LOCK};
  struct membership_walk walk = {visit, context, uid};
  assoc_mgr_lock(&locks);
  if (assoc_mgr_assoc_list && assoc_mgr_user_list) {
    list_for_each_ro(assoc_mgr_assoc_list, walk_own_association, &walk);
    list_for_each_ro(assoc_mgr_user_list, walk_coordinator, &walk);
  }
  assoc_mgr_unlock(&locks);
}
