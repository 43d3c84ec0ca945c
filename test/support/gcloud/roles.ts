/** Google's predefined roles, cut down to the permissions that the stand-in's commands need. */
const VIEWER = [
  'cloudbuild.builds.get',
  'cloudbuild.builds.list',
  'cloudscheduler.locations.list',
  'cloudtasks.locations.list',
  'datastore.databases.list',
  'datastore.entities.get',
  'datastore.locations.list',
  'iam.serviceAccounts.list',
  'logging.logEntries.list',
  'resourcemanager.projects.get',
  'resourcemanager.projects.getIamPolicy',
  'run.locations.list',
  'run.services.get',
  'secretmanager.versions.list',
  'storage.buckets.list',
];
const EDITOR = [
  ...VIEWER,
  'cloudbuild.builds.create',
  'cloudscheduler.jobs.run',
  'datastore.databases.update',
  'iam.serviceAccounts.actAs',
  'iam.serviceAccounts.create',
  'iam.serviceAccounts.delete',
  'secretmanager.versions.add',
  'serviceusage.services.enable',
  'serviceusage.services.use',
  'storage.buckets.create',
  'storage.buckets.delete',
];
/** On the project, no basic role holds these. A new bucket's own policy gives them to owners and editors. */
const BUCKET_OWNER = [
  'storage.buckets.setIamPolicy',
  'storage.buckets.update',
  'storage.objects.create',
  'storage.objects.delete',
  'storage.objects.get',
];

const ROLES: Record<string, string[]> = {
  'roles/viewer': VIEWER,
  'roles/editor': EDITOR,
  'roles/owner': [
    ...EDITOR,
    'datastore.databases.delete',
    'resourcemanager.projects.setIamPolicy',
    'secretmanager.versions.access',
  ],
  'roles/cloudbuild.builds.editor': [
    'cloudbuild.builds.create',
    'cloudbuild.builds.get',
    'cloudbuild.builds.list',
  ],
  'roles/iam.serviceAccountAdmin': [
    'iam.serviceAccounts.create',
    'iam.serviceAccounts.delete',
    'iam.serviceAccounts.list',
  ],
  'roles/iam.serviceAccountUser': ['iam.serviceAccounts.actAs', 'iam.serviceAccounts.list'],
  'roles/resourcemanager.projectIamAdmin': [
    'resourcemanager.projects.getIamPolicy',
    'resourcemanager.projects.setIamPolicy',
  ],
  'roles/secretmanager.admin': [
    'secretmanager.versions.access',
    'secretmanager.versions.add',
    'secretmanager.versions.list',
  ],
  'roles/serviceusage.serviceUsageAdmin': ['serviceusage.services.enable', 'serviceusage.services.use'],
  'roles/storage.admin': [
    ...BUCKET_OWNER,
    'storage.buckets.create',
    'storage.buckets.delete',
    'storage.buckets.list',
  ],
};

const COMMAND_PERMISSIONS: Record<string, string[]> = {
  'auth list': [],
  'auth print-access-token': [],
  'billing projects describe': ['resourcemanager.projects.get'],
  'builds describe': ['cloudbuild.builds.get'],
  'builds list': ['cloudbuild.builds.list'],
  'builds submit': [
    'cloudbuild.builds.create',
    'iam.serviceAccounts.actAs',
    'serviceusage.services.use',
    'storage.objects.create',
  ],
  'firestore databases delete': ['datastore.databases.delete'],
  'firestore databases list': ['datastore.databases.list'],
  'firestore databases update': ['datastore.databases.update'],
  'firestore locations list': ['datastore.locations.list'],
  'iam service-accounts create': ['iam.serviceAccounts.create'],
  'iam service-accounts delete': ['iam.serviceAccounts.delete'],
  'iam service-accounts list': ['iam.serviceAccounts.list'],
  'logging read': ['logging.logEntries.list'],
  'projects add-iam-policy-binding': ['resourcemanager.projects.setIamPolicy'],
  'projects describe': ['resourcemanager.projects.get'],
  'projects get-iam-policy': ['resourcemanager.projects.getIamPolicy'],
  'projects remove-iam-policy-binding': ['resourcemanager.projects.setIamPolicy'],
  'run regions list': ['run.locations.list'],
  'run services describe': ['run.services.get'],
  'scheduler jobs run': ['cloudscheduler.jobs.run'],
  'scheduler locations list': ['cloudscheduler.locations.list'],
  'secrets versions access': ['secretmanager.versions.access'],
  'secrets versions add': ['secretmanager.versions.add'],
  'secrets versions list': ['secretmanager.versions.list'],
  'services enable': ['serviceusage.services.enable'],
  'storage buckets add-iam-policy-binding': ['storage.buckets.setIamPolicy'],
  'storage buckets create': ['storage.buckets.create'],
  'storage buckets list': ['storage.buckets.list'],
  'storage buckets update': ['storage.buckets.update'],
  'storage cat': ['storage.objects.get'],
  'storage cp': ['storage.objects.create'],
  'storage rm': ['storage.objects.delete'],
  'tasks locations list': ['cloudtasks.locations.list'],
};

/** What `testIamPermissions` on the project can answer with. */
export const projectPermissions = (roles: string[]) => roles.flatMap((role) => ROLES[role]!);

export function missingPermission(roles: string[], command: string): string | undefined {
  const ownsBuckets = roles.includes('roles/owner') || roles.includes('roles/editor');
  const held = [...projectPermissions(roles), ...(ownsBuckets ? BUCKET_OWNER : [])];
  return COMMAND_PERMISSIONS[command]!.find((permission) => !held.includes(permission));
}
